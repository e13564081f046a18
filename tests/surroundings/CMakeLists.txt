add_subdirectory(programs)

refprof_test(surroundings
  SOURCES agreement_test.cpp attach_test.cpp builds_test.cpp bursts_test.cpp children_test.cpp endings_test.cpp memory_test.cpp regions_test.cpp
  LINKS refprof_test_kit)
add_dependencies(surroundings_test subject annotated unannotated worker
                 example_book example_graph example_particles example_tree)
target_compile_definitions(surroundings_test PRIVATE EXAMPLES="$<TARGET_FILE_DIR:example_book>/"
  SURROUNDINGS_PROGRAMS="$<TARGET_FILE_DIR:subject>/")
