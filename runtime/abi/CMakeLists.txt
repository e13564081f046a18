# All that refprof and the code inside a recorded or pooled program agree on. It needs only the C
# library, and includes nothing from outside this folder.
add_library(refprof_abi STATIC plan_loops.cpp plan_parser.cpp allocator_names.c)
refprof_compile_as_one(refprof_abi)
set_source_files_properties(allocator_names.c PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(refprof_abi PUBLIC ${PROJECT_SOURCE_DIR}/runtime)
target_compile_options(refprof_abi PRIVATE ${REFPROF_WARNINGS})
set_target_properties(refprof_abi PROPERTIES POSITION_INDEPENDENT_CODE ON
                                             CXX_VISIBILITY_PRESET hidden)
