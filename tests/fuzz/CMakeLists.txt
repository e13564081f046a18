option(REFPROF_FUZZ "Build the libFuzzer program, with clang; scripts/fuzz does this" OFF)

if(NOT REFPROF_FUZZ)
  refprof_test(fuzz
    SOURCES cuts_test.cpp targets.cpp targets_test.cpp
    SANITIZE abi base foreign objects profile record run streams symbols trace)
  # Only so that it is compiled and linted.
  add_library(fuzz_entry OBJECT entry.cpp)
  target_compile_options(fuzz_entry PRIVATE ${REFPROF_WARNINGS} -O0)
  target_link_libraries(fuzz_entry PRIVATE refprof_test_support)
  return()
endif()

# The readers need little of these folders, and the rest would take long to build.
set(borrowed
  analysis/profile/event_counts.cpp analysis/profile/profile.cpp analysis/profile/profile_file.cpp
  features/run/plan_file.cpp input/record/chunk_decoder.cpp input/record/word_tokens.cpp
  program/objects/address_space.cpp program/objects/code_map.cpp program/objects/object_names.cpp
  program/objects/resolver.cpp program/symbols/elf_file.cpp program/symbols/elf_image.cpp)
list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_executable(fuzzer entry.cpp targets.cpp ${borrowed})
foreach(source IN LISTS borrowed)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
set_target_properties(fuzzer PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(fuzzer PRIVATE REFPROF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzzer PRIVATE refprof_abi refprof_foreign PkgConfig::libdw PkgConfig::sodium)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
foreach(target fuzzer refprof_abi refprof_base refprof_trace refprof_foreign)
  target_compile_options(${target} PRIVATE -O1 -UNDEBUG -D_GLIBCXX_ASSERTIONS
    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
endforeach()
