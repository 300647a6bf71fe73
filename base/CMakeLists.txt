reckon_library(reckon_base)
target_link_libraries(reckon_base
  PUBLIC absl::flat_hash_map absl::flat_hash_set absl::inlined_vector fmt::fmt spdlog::spdlog Threads::Threads
  PRIVATE absl::strings absl::time simdjson::simdjson PkgConfig::archive PkgConfig::xxhash PkgConfig::zlib yaml-cpp)
