refprof_test(analysis
  SOURCES comparison_test.cpp event_counts_test.cpp fast_paths_test.cpp files_test.cpp
          long_runs_test.cpp merge_files_test.cpp objects_test.cpp report_test.cpp streams_test.cpp
  LINKS refprof_test_kit
  SANITIZE base grammar objects profile streams symbols trace)
