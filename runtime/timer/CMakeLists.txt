# It is static, so that a library that is preloaded for the timed program stays out of it.
set(CMAKE_CXX_FLAGS "")
set(CMAKE_EXE_LINKER_FLAGS "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")

add_executable(refprof_timer timer.cpp)
target_include_directories(refprof_timer PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_compile_options(refprof_timer PRIVATE ${REFPROF_WARNINGS} -fno-exceptions)
target_link_options(refprof_timer PRIVATE -static)
set_target_properties(refprof_timer PROPERTIES
  OUTPUT_NAME timer RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/refprof)
