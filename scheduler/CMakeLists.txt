add_library(reckon_scheduler constraints.cc feed_follower.cc fit.cc gang_scheduler.cc gangs.cc mirror.cc plan.cc reaper.cc)
target_link_libraries(reckon_scheduler PUBLIC reckon_client PRIVATE spdlog::spdlog)
