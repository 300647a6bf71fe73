reckon_library(reckon_api)
target_link_libraries(reckon_api PUBLIC reckon_query PRIVATE reckon_console absl::strings Boost::headers Boost::url OpenSSL::SSL)
