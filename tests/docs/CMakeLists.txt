add_executable(docs_app app.cpp)
target_compile_options(docs_app PRIVATE ${REFPROF_WARNINGS} -O1 -g -fno-sanitize=all)
target_link_options(docs_app PRIVATE -fno-sanitize=all LINKER:--as-needed)

add_test(NAME Manual.CommandsRun
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_commands $<TARGET_FILE:refprof> $<TARGET_FILE:docs_app>)
add_test(NAME Manual.LinksLeadSomewhere COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_links)
add_test(NAME Manual.NamesEveryJsonKey
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_json_keys $<TARGET_FILE:refprof>)
add_test(NAME Guide.ci COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_ci_recipe $<TARGET_FILE:refprof>)

# add_guide(NAME PATTERN...): docs/guides/NAME.md runs, and prints lines that match.
function(add_guide name)
  add_test(NAME Guide.${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_guide $<TARGET_FILE:refprof> ${name} ${ARGN})
endfunction()
add_guide(slow-program "^Loop 1: exposure" "a list walk through Order::next"
          "#1  Give each list its own pool and split off the cold fields" "^Memory stall fell by")
add_guide(speed-up "^Pool 1: by-owner" "^  with the plan ")
add_guide(server "^Command .*redis" "^Loop 1: " "references. stalls are" "^PONG$")
add_guide(training-input "^Overlap +(8|9)" "^Overlap +(1|2|3)" "^new #1")
add_guide(study nextpnr hoichess tachyon perl spheres abc)

# They are long, so they start first.
set_tests_properties(Manual.CommandsRun Guide.study PROPERTIES COST 60)
