refprof_library(objects
  SOURCES address_space.cpp changed_files.cpp code_map.cpp namer.cpp object_names.cpp
          origin_counter.cpp resolver.cpp
  LINKS refprof_symbols refprof_trace absl::node_hash_map)
