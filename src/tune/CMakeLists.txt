refprof_library(tune
  SOURCES call_groups.cpp callees.cpp training_run.cpp tuner.cpp
  LINKS refprof_advice refprof_plan)
