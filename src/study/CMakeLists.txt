refprof_library(study
  SOURCES categories.cpp digests.cpp figures.cpp input_choice.cpp job.cpp job_planning.cpp
          launch.cpp manifest.cpp signature_table.cpp slurm.cpp study.cpp toml_section.cpp
          worker.cpp
  LINKS refprof_pipeline)
target_link_libraries(refprof_study PRIVATE tomlplusplus::tomlplusplus)
target_compile_definitions(refprof_study PRIVATE REFPROF_VERSION="${PROJECT_VERSION}")
