add_subdirectory(programs)

refprof_test(study
  SOURCES figures_test.cpp jobs_test.cpp manifest_test.cpp results_test.cpp sbatch_test.cpp
          slurm_test.cpp
  LINKS refprof_study refprof_test_kit)
add_dependencies(study_test witness)
target_compile_definitions(study_test PRIVATE WITNESS="$<TARGET_FILE:witness>")
