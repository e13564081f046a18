add_executable(sequitur_speed sequitur_speed.cpp)
target_include_directories(sequitur_speed PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(sequitur_speed PRIVATE ${REFPROF_WARNINGS})
target_link_libraries(sequitur_speed PRIVATE refprof_grammar)

# It finds the recorder relative to itself.
add_executable(recorder_alone recorder_alone.cpp)
target_compile_options(recorder_alone PRIVATE ${REFPROF_WARNINGS})
target_link_libraries(recorder_alone PRIVATE refprof_record)
