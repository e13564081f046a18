# A sanitizer's run-time library does not work under the recorder.
set(CMAKE_C_FLAGS "")
set(CMAKE_CXX_FLAGS "")
set(CMAKE_EXE_LINKER_FLAGS "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-O2" LINK_OPTIONS "")

add_custom_target(diff_programs)

# shop(NAME SOURCES ... OPTIONS ...): one build of the shop.
function(shop name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;OPTIONS")
  add_executable(shop_${name} ${arg_SOURCES})
  target_compile_options(shop_${name} PRIVATE ${arg_OPTIONS})
  add_dependencies(diff_programs shop_${name})
endfunction()

shop(base SOURCES shop.c stock.c OPTIONS -g)
shop(edited SOURCES shop.c stock.c OPTIONS -g -DEDITED)
shop(relinked SOURCES stock.c shop.c OPTIONS -DEDITED)
shop(stripped SOURCES stock.c shop.c OPTIONS -DEDITED)
target_link_options(shop_stripped PRIVATE -s)
shop(reworked SOURCES shop.c stock.c OPTIONS -g -O3 -DEDITED -DREWORKED)
shop(compact SOURCES shop.c stock.c OPTIONS -g -DEDITED -DCOMPACT)

# The fixed forms of the examples that are built with a flag.
foreach(fix book/book:STREAMPOOL book/book:PFARRAY=8 layouts/graph:POOL layouts/particles:SPLIT
            layouts/tree:REORDER)
  string(REGEX MATCH "([a-z]+/([a-z]+)):(([A-Z]+).*)" _ ${fix})
  set(target ${CMAKE_MATCH_2}_${CMAKE_MATCH_4})
  add_executable(${target} ${PROJECT_SOURCE_DIR}/examples/${CMAKE_MATCH_1}.cpp)
  target_compile_options(${target} PRIVATE -g -D${CMAKE_MATCH_3})
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(diff_programs ${target})
endforeach()
