add_library(reckon_projections
  finding_book.cc fold.cc goal_book.cc graph.cc job_rules.cc node_book.cc object_table.cc queue_book.cc reservation_book.cc
  tally.cc workload.cc workload_findings.cc workload_rows.cc)
target_link_libraries(reckon_projections PUBLIC reckon_model)
