refprof_library(run
  SOURCES launch.cpp timed_run.cpp verification.cpp wrappers.cpp
  LINKS refprof_plan refprof_symbols)
add_dependencies(refprof_run refprof_pools)
