# These programs are there to be profiled: no build type, sanitizer or coverage flag may alter them.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
foreach(flags CMAKE_C_FLAGS CMAKE_CXX_FLAGS CMAKE_EXE_LINKER_FLAGS)
  set(${flags} "")
  set(${flags}_${build_type} "")
endforeach()
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")

add_custom_target(examples)

# refprof_example(NAME SOURCE): the target example_NAME, which builds examples/NAME.
function(refprof_example name source)
  add_executable(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  # Valgrind 3.19 cannot read the DWARF 5 that clang writes.
  target_compile_options(example_${name} PRIVATE ${REFPROF_WARNINGS} -O2 -g
                                                 $<$<CXX_COMPILER_ID:Clang>:-gdwarf-4>)
  add_dependencies(examples example_${name})
endfunction()

refprof_example(book book/book.cpp)
refprof_example(lists book/lists.cpp)
refprof_example(scattered prefetch/scattered.c)
refprof_example(loops remedies/loops.c)
refprof_example(structures remedies/structures.cpp)
target_link_libraries(example_structures PRIVATE Threads::Threads)
foreach(name graph particles tree)
  refprof_example(${name} layouts/${name}.cpp)
endforeach()
if(ode_FOUND)
  refprof_example(spheres spheres/spheres.c)
  target_link_libraries(example_spheres PRIVATE PkgConfig::ode)
endif()
