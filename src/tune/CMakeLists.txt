refprof_library(tune
  SOURCES call_groups.cpp training_run.cpp tuner.cpp
  LINKS refprof_advice refprof_plan)
