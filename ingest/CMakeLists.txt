reckon_library(reckon_ingest)
reckon_embed(reckon_ingest BuiltInJobKinds facts/job_kinds.yaml)
target_link_libraries(reckon_ingest PUBLIC reckon_client reckon_store PRIVATE Boost::url nlohmann_json::nlohmann_json OpenSSL::Crypto)
