add_library(reckon_store
  bodies.cc checkpoint_shelf.cc database.cc delta.cc index.cc log.cc record_codec.cc store_directory.cc trim.cc
  kafka/client.cc kafka/topic_cursor.cc kafka/wire.cc)
reckon_schemas(reckon_store kafka/message.fbs)
target_link_libraries(reckon_store PUBLIC reckon_model
  PRIVATE PkgConfig::rdkafka PkgConfig::rocksdb PkgConfig::zstd spdlog::spdlog)
