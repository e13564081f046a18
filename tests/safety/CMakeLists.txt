add_subdirectory(programs)

refprof_test(safety
  SOURCES allocators_test.cpp changed_files_test.cpp failed_runs_test.cpp mempools_test.cpp
          outputs_test.cpp secrets_test.cpp
  LINKS refprof_test_kit)
# The recorder is found relative to the running executable.
set_target_properties(safety_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(safety_test safety_entry_points safety_mempools safety_secrets safety_walks)
target_compile_definitions(safety_test PRIVATE SAFETY_PROGRAMS="$<TARGET_FILE_DIR:safety_walks>/")
