set(REFPROF_WARNINGS -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                     -Wno-missing-field-initializers
                     # GCC 12 misreads std::string concatenation (its bug 105329).
                     $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

# Parsing library headers takes most of a build, so a target's sources are compiled as one unit.
function(refprof_compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  set_property(GLOBAL APPEND PROPERTY REFPROF_UNITS ${target})
endfunction()

# Gives COPY the sources of ORIGINAL, and what they need to compile.
function(refprof_copy_sources copy original)
  get_target_property(sources ${original} SOURCES)
  get_target_property(folder ${original} SOURCE_DIR)
  list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/]")
  target_sources(${copy} PRIVATE ${sources})
  target_include_directories(${copy} PRIVATE $<TARGET_PROPERTY:${original},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${copy} PRIVATE $<TARGET_PROPERTY:${original},COMPILE_DEFINITIONS>)
  set_target_properties(${copy} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# refprof_folder(GROUP/NAME LINK...): the static library refprof_NAME, of all that folder's sources
# but a main.cpp.
function(refprof_folder folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(refprof_${name} STATIC ${sources})
  target_include_directories(refprof_${name} PUBLIC
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  # They go into the shared library too.
  set_target_properties(refprof_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(refprof_${name} PRIVATE ${REFPROF_WARNINGS})
  refprof_compile_as_one(refprof_${name})
  target_link_libraries(refprof_${name} PUBLIC ${ARGN})
endfunction()

# refprof_embed(TARGET CONSTANT FILE): lets TARGET include "embedded/CONSTANT.h", which defines
# the string_view CONSTANT as the text of FILE. It is written while configuring, for the lint.
function(refprof_embed target constant file)
  cmake_path(ABSOLUTE_PATH file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/embedded/${constant}.h @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace refprof {
inline constexpr char @constant@Text[] = R"embedded(@text@)embedded";
inline constexpr std::string_view @constant@{@constant@Text, sizeof @constant@Text - 1};
}
]])
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()
