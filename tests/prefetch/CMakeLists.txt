add_subdirectory(programs)

refprof_test(prefetch
  SOURCES governor_test.cpp history_test.cpp hooks_test.cpp measuring_test.cpp patched_test.cpp
          search_test.cpp ${PROJECT_SOURCE_DIR}/runtime/pools/prefetch/history.cpp
  LINKS refprof_test_kit)
add_dependencies(prefetch_test prefetch_subject prefetch_plugin prefetch_shapes prefetch_sleeper
                 prefetch_short_walks examples)
target_compile_definitions(prefetch_test PRIVATE
  PREFETCH_PROGRAMS="$<TARGET_FILE_DIR:prefetch_subject>/" EXAMPLES="$<TARGET_FILE_DIR:example_book>/"
  POOLS_LIBRARY="$<TARGET_FILE:refprof_pools>")
