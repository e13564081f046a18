refprof_library(record
  SOURCES chunk_decoder.cpp diagnosis.cpp launch.cpp program_check.cpp record.cpp ring_reader.cpp
          signal_relay.cpp word_tokens.cpp
  LINKS refprof_base refprof_symbols refprof_trace PkgConfig::sodium)
add_dependencies(refprof_record refprof_recorder)
