add_library(reckon_service
  backup.cc cluster.cc clusters.cc feed.cc feed_rounds.cc reservations.cc retention.cc subjects.cc unpack.cc
  upkeep.cc verify.cc view_query.cc
  explain/evidence.cc explain/explanation.cc explain/waiting.cc
  http/api.cc http/bookmark.cc http/channel.cc http/console_routes.cc http/event_routes.cc http/exchange.cc
  http/extender_routes.cc http/kube_routes.cc http/local_api.cc http/past_routes.cc http/scheduler_routes.cc
  http/access.cc http/conversation.cc http/metrics.cc http/server.cc http/status_routes.cc http/view_routes.cc
  kafka/outbox.cc kafka/replica.cc kafka/topic_source.cc kafka/watcher_leases.cc
  kube/columns.cc kube/presenter.cc kube/resources.cc kube/selection.cc kube/watch.cc)
target_link_libraries(reckon_service
  PUBLIC reckon_client reckon_ingest reckon_replay reckon_scheduler prometheus-cpp::core Threads::Threads
  PRIVATE absl::strings Boost::headers Boost::url OpenSSL::SSL PkgConfig::lzma spdlog::spdlog)

reckon_embed(reckon_service OpenApi http/openapi.yaml)
reckon_embed(reckon_service ConsolePage console/index.html)
reckon_embed(reckon_service ConsoleStyle console/style.css)
reckon_embed(reckon_service ConsoleApp console/app.js)
reckon_embed(reckon_service ConsoleCommon console/common.js)
reckon_embed(reckon_service ConsoleChart console/chart.js)
reckon_embed(reckon_service ConsoleHeatMap console/heat_map.js)
reckon_embed(reckon_service ConsoleLists console/lists.js)
reckon_embed(reckon_service ConsoleDetail console/detail.js)

add_subdirectory(cli)
