add_subdirectory(programs)

refprof_test(advice
  SOURCES advise_test.cpp adviser_test.cpp field_moves_test.cpp loops_test.cpp
          patterns_test.cpp remedies_test.cpp sketches_test.cpp
  LINKS refprof_test_kit
  SANITIZE base objects code types loops machine replay patterns advise)
# The recorder is found relative to the running executable.
set_target_properties(advice_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(advice_test advice_arrays advice_counted advice_ordered examples)
target_compile_definitions(advice_test PRIVATE
  ARRAYS="$<TARGET_FILE:advice_arrays>" COUNTED="$<TARGET_FILE:advice_counted>"
  ORDERED="$<TARGET_FILE:advice_ordered>" EXAMPLES="$<TARGET_FILE_DIR:example_book>/")
