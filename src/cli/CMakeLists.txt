file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(refprof ${sources})
target_link_libraries(refprof PRIVATE refprof_advise refprof_capture refprof_compare refprof_diff refprof_dump
                      refprof_study refprof_tune CLI11::CLI11 absl::time)
target_compile_definitions(refprof PRIVATE REFPROF_VERSION="${PROJECT_VERSION}")
# Compiling the option parser takes long. But the linker takes this unit's copies of the standard
# templates for the whole program, so it needs some optimisation.
target_compile_options(refprof PRIVATE ${REFPROF_WARNINGS} $<$<CONFIG:Release>:-O1>)
refprof_compile_as_one(refprof)
set_target_properties(refprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
