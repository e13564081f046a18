add_subdirectory(programs)

refprof_test(advice SOURCES advise_test.cpp model_test.cpp LINKS refprof_test_kit)
add_dependencies(advice_test advice_arrays advice_counted advice_ordered examples)
target_compile_definitions(advice_test PRIVATE
  ARRAYS="$<TARGET_FILE:advice_arrays>" COUNTED="$<TARGET_FILE:advice_counted>"
  ORDERED="$<TARGET_FILE:advice_ordered>" EXAMPLES="$<TARGET_FILE_DIR:example_book>/")
