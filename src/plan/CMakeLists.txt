refprof_library(plan SOURCES memory_budget.cpp plan_file.cpp plan_parser.cpp LINKS refprof_base)
target_include_directories(refprof_plan PUBLIC ${PROJECT_SOURCE_DIR}/runtime)
