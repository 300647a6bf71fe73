add_library(reckon_ingest
  describe.cc event_reader.cc field.cc footprint.cc item_queue.cc job_facts.cc job_kinds.cc json_splitter.cc
  list_reader.cc object_events.cc redact.cc reservation_facts.cc task_facts.cc value_reader.cc
  watch/cluster_watcher.cc watch/listing.cc watch/source.cc watch/source_health.cc)
reckon_embed(reckon_ingest BuiltInJobKinds job_kinds.yaml)
target_link_libraries(reckon_ingest PUBLIC reckon_client PRIVATE OpenSSL::Crypto spdlog::spdlog)
