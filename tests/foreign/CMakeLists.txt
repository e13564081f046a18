set(REFPROF_SAMPLE_TRACES ${PROJECT_SOURCE_DIR}/../shared/traces CACHE PATH
    "Other tools' sample traces; without them, their tests are skipped")

refprof_test(foreign
  SOURCES containers_test.cpp cuts_test.cpp drmemtrace_heap_test.cpp drmemtrace_test.cpp
          formats_test.cpp limits_test.cpp real_traces_test.cpp
  SANITIZE base foreign trace)
target_compile_definitions(foreign_test PRIVATE REFPROF_SAMPLE_TRACES="${REFPROF_SAMPLE_TRACES}")
