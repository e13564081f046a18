add_executable(refprof
  advise.cpp analyze.cpp compare.cpp completion.cpp describe.cpp dump.cpp file_kinds.cpp
  graphs.cpp help.cpp main.cpp manual.cpp merge.cpp options.cpp output.cpp output_guard.cpp
  record.cpp report.cpp run.cpp simulate.cpp source_options.cpp study.cpp terminal.cpp tune.cpp)
target_link_libraries(refprof PRIVATE refprof_report refprof_study CLI11::CLI11 ZLIB::ZLIB)
target_compile_definitions(refprof PRIVATE REFPROF_VERSION="${PROJECT_VERSION}")
# Compiling the option parser takes long. But the linker takes this unit's copies of the standard
# templates for the whole program, so it needs some optimisation.
target_compile_options(refprof PRIVATE ${REFPROF_WARNINGS} $<$<CONFIG:Release>:-O1>)
refprof_compile_as_one(refprof)
set_target_properties(refprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
