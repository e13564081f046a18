refprof_test(copy SOURCES copy_test.cpp puppet.cpp random_code.cpp LINKS refprof_supervisor)
add_dependencies(copy_test refprof_agent)
target_compile_definitions(copy_test PRIVATE AGENT="$<TARGET_FILE:refprof_agent>")
