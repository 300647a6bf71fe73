add_library(reckon_store
  bodies.cc checkpoint_shelf.cc database.cc delta.cc index.cc log.cc record_codec.cc store_directory.cc)
target_link_libraries(reckon_store PUBLIC reckon_model PRIVATE PkgConfig::rocksdb PkgConfig::zstd spdlog::spdlog)
