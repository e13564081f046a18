refprof_test(bursts SOURCES kept_bursts_test.cpp LINKS refprof_bursts SANITIZE bursts)

refprof_test(estimates
  SOURCES advice_test.cpp progress_test.cpp samples_test.cpp timing_test.cpp
  LINKS refprof_test_kit)
add_dependencies(estimates_test examples)
target_compile_definitions(estimates_test PRIVATE EXAMPLES="$<TARGET_FILE_DIR:example_book>/")
