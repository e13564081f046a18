include(GoogleTest)

# Optimising test bodies takes longer than running them.
set(REFPROF_TEST_OPTIONS ${REFPROF_WARNINGS} -O0 -g0)
# Without NDEBUG_SANITIZER, newer Abseil gives its tables another layout than its libraries expect.
set(REFPROF_SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all -DNDEBUG_SANITIZER)
# Under these checks GCC cannot compare a function with null at compile time, as newer Abseil does.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND absl_VERSION VERSION_GREATER_EQUAL 20240722)
  list(APPEND REFPROF_SANITIZERS -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
endif()

# refprof_test(NAME SOURCES ... LINKS ... [SANITIZE FOLDER...]): the GoogleTest program NAME_test.
# With SANITIZE it runs under ASan and UBSan, with instrumented copies of those folders of src/.
function(refprof_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS;SANITIZE")
  add_executable(${name}_test ${arg_SOURCES})
  target_compile_options(${name}_test PRIVATE ${REFPROF_TEST_OPTIONS})
  refprof_compile_as_one(${name}_test)
  target_link_libraries(${name}_test PRIVATE refprof_test_support ${arg_LINKS})
  if(arg_SANITIZE)
    target_link_libraries(${name}_test PRIVATE refprof_sanitizer_options)
  endif()
  foreach(folder IN LISTS arg_SANITIZE)
    if(NOT TARGET sanitized_${folder})
      add_library(sanitized_${folder} OBJECT)
      refprof_copy_sources(sanitized_${folder} refprof_${folder})
      target_compile_options(sanitized_${folder} PRIVATE -O0 PUBLIC ${REFPROF_SANITIZERS})
      target_link_options(sanitized_${folder} PUBLIC ${REFPROF_SANITIZERS})
      set_target_properties(sanitized_${folder} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
    # The copy defines every symbol, so the linker takes nothing from the library itself.
    target_link_libraries(${name}_test PRIVATE sanitized_${folder} refprof_${folder})
  endforeach()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1
                       ENVIRONMENT_MODIFICATION XDG_CACHE_HOME=set:${PROJECT_BINARY_DIR}/cache)
endfunction()
