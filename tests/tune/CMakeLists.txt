add_subdirectory(programs)

refprof_test(tune
  SOURCES placement_test.cpp training_test.cpp tune_test.cpp
  LINKS refprof_test_kit
  SANITIZE base objects machine replay tune)
add_dependencies(tune_test tune_shapes tune_static_shapes tune_own_new tune_registers examples)
target_compile_definitions(tune_test PRIVATE
  TUNE_PROGRAMS="$<TARGET_FILE_DIR:tune_shapes>/" EXAMPLES="$<TARGET_FILE_DIR:example_book>/")
# The recorder is found relative to the running executable.
set_target_properties(tune_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
