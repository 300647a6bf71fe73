add_library(reckon_service
  cluster.cc clusters.cc unpack.cc verify.cc view_query.cc
  http/api.cc http/event_routes.cc http/exchange.cc http/local_api.cc http/server.cc http/status_routes.cc
  http/view_routes.cc
  kafka/outbox.cc kafka/replica.cc kafka/topic_source.cc kafka/watcher_leases.cc)
target_link_libraries(reckon_service
  PUBLIC reckon_client reckon_ingest reckon_replay Threads::Threads
  PRIVATE absl::strings Boost::headers Boost::url PkgConfig::lzma spdlog::spdlog)

add_subdirectory(cli)
