option(REFPROF_FUZZ "Build the libFuzzer program, with clang; scripts/fuzz does this" OFF)

if(NOT REFPROF_FUZZ)
  refprof_test(fuzz
    SOURCES cuts_test.cpp recorder_targets.cpp targets.cpp targets_test.cpp
    SANITIZE abi base foreign objects profile record run streams symbols trace
    LINKS refprof_study)
  # Only so that it is compiled and linted.
  add_library(fuzz_entry OBJECT entry.cpp)
  target_compile_options(fuzz_entry PRIVATE ${REFPROF_WARNINGS} -O0)
  target_link_libraries(fuzz_entry PRIVATE refprof_test_support)
  return()
endif()

# The features' libraries take long to build, and their readers need nothing else from them.
set(features ${PROJECT_SOURCE_DIR}/src/features)
add_executable(fuzzer entry.cpp recorder_targets.cpp targets.cpp ${features}/run/plan_file.cpp
               ${features}/study/manifest.cpp ${features}/study/toml_section.cpp)
target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(fuzzer PRIVATE REFPROF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzzer PRIVATE refprof_foreign refprof_machine refprof_profile refprof_record
                      refprof_sanitizer_options tomlplusplus::tomlplusplus)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
target_link_options(refprof_base PUBLIC -fsanitize=fuzzer-no-link,address,undefined)
set(folders abi base bursts code foreign grammar machine objects profile record streams symbols trace)
list(TRANSFORM folders PREPEND refprof_)
foreach(target fuzzer ${folders})
  target_compile_options(${target} PRIVATE -O1 -UNDEBUG -D_GLIBCXX_ASSERTIONS
    -fsanitize=fuzzer-no-link ${REFPROF_SANITIZERS})
endforeach()
