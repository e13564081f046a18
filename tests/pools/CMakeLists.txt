add_subdirectory(programs)

refprof_test(pools SOURCES allocator_calls_test.cpp library_test.cpp memory_test.cpp
                           obstacles_test.cpp plan_test.cpp run_test.cpp
             LINKS refprof_run refprof_test_kit)
add_dependencies(pools_test pools_programs)
target_compile_definitions(pools_test PRIVATE
  POOLS_PROGRAMS="$<TARGET_FILE_DIR:pools_subject>" POOLS_LIBRARY="$<TARGET_FILE:refprof_pools>")

add_executable(pools_stress core_stress.cpp)
target_compile_options(pools_stress PRIVATE ${REFPROF_WARNINGS})
target_link_libraries(pools_stress PRIVATE refprof_pool_core Threads::Threads)
add_test(NAME PoolCore.Stress COMMAND pools_stress 100000)

# ThreadSanitizer does not mix with another sanitizer.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_executable(pools_stress_tsan core_stress.cpp ${REFPROF_POOL_CORE_SOURCES})
  target_include_directories(pools_stress_tsan PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
  target_compile_options(pools_stress_tsan PRIVATE -fsanitize=thread)
  target_link_options(pools_stress_tsan PRIVATE -fsanitize=thread)
  add_test(NAME PoolCore.StressUnderThreadSanitizer COMMAND pools_stress_tsan 5000)
endif()
