add_subdirectory(programs)

refprof_test(diff SOURCES builds_test.cpp costs_test.cpp diff_test.cpp fixes_test.cpp
             LINKS refprof_test_kit)
add_dependencies(diff_test diff_programs examples)
target_compile_definitions(diff_test PRIVATE
  PROGRAMS="$<TARGET_FILE_DIR:shop_base>/" EXAMPLES="$<TARGET_FILE_DIR:example_book>/")
