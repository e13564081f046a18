add_subdirectory(programs)

refprof_test(simulate
  SOURCES cache_test.cpp command_test.cpp prefetchers_test.cpp programs_test.cpp
  LINKS refprof_test_kit
  SANITIZE base objects machine simulate)
add_dependencies(simulate_test random_table shuffled_list_o1 shuffled_list_o2)
target_compile_definitions(simulate_test PRIVATE SIMULATE_PROGRAMS="$<TARGET_FILE_DIR:random_table>")
