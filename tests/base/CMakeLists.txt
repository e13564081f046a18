refprof_test(base SOURCES cgroup_test.cpp file_test.cpp process_test.cpp SANITIZE base)
