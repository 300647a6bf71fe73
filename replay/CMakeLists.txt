add_library(reckon_replay base.cc checkpoint.cc diff.cc dormant.cc follower.cc history.cc past.cc timeline.cc)
reckon_schemas(reckon_replay checkpoint.fbs)
target_link_libraries(reckon_replay PUBLIC reckon_store reckon_projections PRIVATE spdlog::spdlog)
