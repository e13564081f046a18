# The tests know these programs' references, so no sanitizer or coverage flag may add to them.
set(CMAKE_C_FLAGS "")
set(CMAKE_EXE_LINKER_FLAGS "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-O1;-g;-fno-builtin" LINK_OPTIONS "")
include_directories(SYSTEM ${valgrind_INCLUDE_DIRS}/..)

foreach(name entry_points mempools secrets walks)
  add_executable(safety_${name} ${name}.c)
endforeach()
