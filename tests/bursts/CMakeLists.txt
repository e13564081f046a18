refprof_test(bursts
  SOURCES advice_test.cpp kept_bursts_test.cpp progress_test.cpp samples_test.cpp timing_test.cpp
  LINKS refprof_test_kit
  SANITIZE bursts)
# The recorder is found relative to the running executable.
set_target_properties(bursts_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(bursts_test examples)
target_compile_definitions(bursts_test PRIVATE EXAMPLES="$<TARGET_FILE_DIR:example_book>/")
