add_executable(docs_app app.cpp)
target_compile_options(docs_app PRIVATE ${REFPROF_WARNINGS} -O1 -g -fno-sanitize=all)
target_link_options(docs_app PRIVATE -fno-sanitize=all LINKER:--as-needed)

add_test(NAME Manual.CommandsRun
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_commands $<TARGET_FILE:refprof> $<TARGET_FILE:docs_app>)
add_test(NAME Manual.TutorialRuns
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_tutorial $<TARGET_FILE:refprof>)
add_test(NAME Manual.CiRecipeGates
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_ci_recipe $<TARGET_FILE:refprof>)
# They are long, so they start first.
set_tests_properties(Manual.CommandsRun Manual.TutorialRuns PROPERTIES COST 60)
