refprof_test(types
  SOURCES debug_formats_test.cpp languages_test.cpp type_finder_test.cpp user_frame_test.cpp
  LINKS refprof_record refprof_types
  SANITIZE base code symbols types)
# The recorder is found relative to the running executable.
set_target_properties(types_test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
