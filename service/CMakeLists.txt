add_library(reckon_service
  cluster.cc clusters.cc feed.cc reservations.cc unpack.cc upkeep.cc verify.cc view_query.cc
  http/api.cc http/channel.cc http/event_routes.cc http/exchange.cc http/extender_routes.cc http/local_api.cc http/scheduler_routes.cc http/server.cc http/status_routes.cc
  http/view_routes.cc
  kafka/outbox.cc kafka/replica.cc kafka/topic_source.cc kafka/watcher_leases.cc)
target_link_libraries(reckon_service
  PUBLIC reckon_client reckon_ingest reckon_replay reckon_scheduler Threads::Threads
  PRIVATE absl::strings Boost::headers Boost::url OpenSSL::SSL PkgConfig::lzma spdlog::spdlog)

add_subdirectory(cli)
