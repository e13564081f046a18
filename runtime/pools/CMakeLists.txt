add_subdirectory(core)

# A sanitizer has an allocator of its own, which must come first.
set(CMAKE_CXX_FLAGS "")
set(CMAKE_MODULE_LINKER_FLAGS "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")

# It builds the core and the parser again, with its own flags.
add_library(refprof_pools MODULE
  children.cpp contexts.cpp control_calls.cpp copies.cpp detours.cpp entry_points.cpp forks.cpp
  huge_heap.cpp huge_pages.cpp identity.cpp lifetime.cpp loaded_module.cpp modules.cpp next_allocator.cpp
  patching.cpp planned_start.cpp pooled_blocks.cpp restart.cpp threads.cpp trimming.cpp warning.cpp
  prefetch/entries.cpp prefetch/history.cpp prefetch/loop_copy.cpp prefetch/thread_loops.cpp
  ${REFPROF_POOL_CORE_SOURCES}
  ${PROJECT_SOURCE_DIR}/runtime/abi/plan_loops.cpp ${PROJECT_SOURCE_DIR}/runtime/abi/plan_parser.cpp)
# These run between the program's instructions, so they use no vector register, and no `memcpy`.
set_source_files_properties(prefetch/entries.cpp prefetch/history.cpp prefetch/thread_loops.cpp
  PROPERTIES COMPILE_OPTIONS "-mno-sse;-mno-mmx;-fno-builtin;-funroll-loops")
set_target_properties(refprof_pools PROPERTIES
  OUTPUT_NAME refprof-pools
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/refprof
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  INTERPROCEDURAL_OPTIMIZATION OFF)
target_include_directories(refprof_pools PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_include_directories(refprof_pools SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
target_compile_options(refprof_pools PRIVATE ${REFPROF_WARNINGS}
  -O2 -fno-exceptions -fno-rtti -fasynchronous-unwind-tables -ftls-model=initial-exec
  -include ${CMAKE_CURRENT_SOURCE_DIR}/glibc_only.h)
# Only the C library, so that a C program stays one. It starts first, for the sake of its detours.
target_link_options(refprof_pools PRIVATE
  -nodefaultlibs LINKER:--no-undefined,-z,now,-z,nodelete,-z,initfirst)
target_link_libraries(refprof_pools PRIVATE c gcc)
