add_library(reckon_model
  coverage.cc error.cc file.cc json.cc json_diff.cc json_writer.cc message.cc object.cc point.cc quantity.cc resources.cc rows.cc selector.cc settings.cc text.cc time.cc
  version.cc views.cc waggle.cc yaml.cc)
reckon_schemas(reckon_model facts.fbs record.fbs)
target_link_libraries(reckon_model
  PUBLIC absl::flat_hash_map absl::flat_hash_set absl::inlined_vector flatbuffers::flatbuffers fmt::fmt
  PRIVATE absl::strings absl::time simdjson::simdjson PkgConfig::xxhash yaml-cpp)
