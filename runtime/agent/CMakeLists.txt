# The agent is copied into a recorded program as it is. So it is one section that runs at any
# address, has no data of its own and no library, and leaves the vector registers alone.
set(CMAKE_CXX_FLAGS "")
set(CMAKE_EXE_LINKER_FLAGS "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")

add_executable(refprof_agent
  agent.cpp call_stacks.cpp entry.cpp heap_calls.cpp hooks.cpp log.cpp requests.cpp switching.cpp
  system_calls.cpp wide_accesses.cpp)
refprof_compile_as_one(refprof_agent)
set_target_properties(refprof_agent PROPERTIES
  OUTPUT_NAME agent
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/refprof
  CXX_VISIBILITY_PRESET hidden
  INTERPROCEDURAL_OPTIMIZATION OFF
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/agent.ld)
target_include_directories(refprof_agent PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/runtime)
target_include_directories(refprof_agent SYSTEM PRIVATE ${valgrind_INCLUDE_DIRS})
target_compile_options(refprof_agent PRIVATE ${REFPROF_WARNINGS}
  -O2 -fpie -fno-builtin -fno-exceptions -fno-rtti -fno-stack-protector -fno-strict-aliasing
  -fno-asynchronous-unwind-tables -fcf-protection=none -U_GLIBCXX_ASSERTIONS
  $<IF:$<CXX_COMPILER_ID:GNU>,-mgeneral-regs-only,-mno-implicit-float>)
target_link_options(refprof_agent PRIVATE
  -static -nostdlib -no-pie LINKER:--build-id=none,-T,${CMAKE_CURRENT_SOURCE_DIR}/agent.ld)
