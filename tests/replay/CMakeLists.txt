refprof_test(replay
  SOURCES clock_test.cpp excerpt_test.cpp pooled_heap_test.cpp replay_test.cpp
  LINKS refprof_test_kit
  SANITIZE base objects machine replay)
