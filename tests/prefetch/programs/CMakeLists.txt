# The library does nothing beside a sanitizer.
set(CMAKE_C_FLAGS "")
set(CMAKE_CXX_FLAGS "")
set(CMAKE_EXE_LINKER_FLAGS "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS -O2 LINK_OPTIONS "")

add_executable(prefetch_subject subject.cpp)
target_compile_options(prefetch_subject PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fnon-call-exceptions>)
target_link_libraries(prefetch_subject PRIVATE Threads::Threads)
add_library(prefetch_plugin MODULE plugin.c)
target_link_options(prefetch_plugin PRIVATE -s)
add_library(prefetch_shapes MODULE shapes.c)
add_executable(prefetch_sleeper sleeper.c)
add_executable(prefetch_short_walks short_walks.c)
