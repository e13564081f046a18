refprof_library(advice
  SOURCES advice.cpp adviser.cpp callees.cpp cost_model.cpp layouts.cpp loops.cpp
          pool_replay.cpp preloading.cpp ranking.cpp site_layouts.cpp sites.cpp steps.cpp trials.cpp
          use_counts.cpp walks.cpp
  LINKS refprof_pool_core refprof_simulate refprof_types)
