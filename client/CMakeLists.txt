add_library(reckon_client http_client.cc reckon_api.cc)
target_link_libraries(reckon_client PUBLIC reckon_model PRIVATE CURL::libcurl)
