add_library(refprof_test_support INTERFACE)
target_include_directories(refprof_test_support INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(refprof_test_support INTERFACE
  REFPROF_SOURCE_DIR="${PROJECT_SOURCE_DIR}" REFPROF_BINARY_DIR="${PROJECT_BINARY_DIR}"
  REFPROF_MIMALLOC="${mimalloc_file}")
target_link_libraries(refprof_test_support INTERFACE
  refprof_base GTest::gmock GTest::gtest_main ${RAPIDCHECK_LIBRARY})

# For tests of the whole pipeline: TestTrace builds small traces, Workspace runs refprof, and
# load_page opens its pages.
add_library(refprof_test_kit STATIC browser.cpp test_trace.cpp workspace.cpp)
refprof_compile_as_one(refprof_test_kit)
target_compile_options(refprof_test_kit PRIVATE ${REFPROF_WARNINGS} -O1)
target_compile_definitions(refprof_test_kit PRIVATE REFPROF_PROGRAM="$<TARGET_FILE:refprof>")
target_link_libraries(refprof_test_kit PUBLIC refprof_advise refprof_compare refprof_dump
                      refprof_study refprof_tune refprof_test_support)
add_dependencies(refprof_test_kit refprof)

add_library(refprof_sanitizer_options OBJECT sanitizer_options.cpp)
