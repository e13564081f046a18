# Each folder is one library, and may use only the folders that it links. docs/architecture.md says
# what each is for.

refprof_folder(base fmt::fmt absl::flat_hash_map absl::flat_hash_set absl::node_hash_map
               absl::strings absl::cleanup PkgConfig::xxhash PkgConfig::zstd Threads::Threads
               ${CSV_LIBRARY})

refprof_folder(input/trace refprof_base)
refprof_folder(input/foreign refprof_trace PkgConfig::libarchive PkgConfig::liblz4
               PkgConfig::liblzma ZLIB::ZLIB)
refprof_folder(input/copy refprof_base refprof_abi absl::inlined_vector Zydis::Zydis)
refprof_folder(input/supervisor refprof_copy refprof_symbols)
refprof_folder(input/bursts refprof_trace refprof_abi)
refprof_folder(input/record refprof_trace refprof_symbols refprof_abi PkgConfig::sodium)

refprof_folder(program/symbols refprof_base PkgConfig::libdw ZLIB::ZLIB ${IBERTY_LIBRARY})
refprof_folder(program/objects refprof_symbols refprof_bursts)
refprof_folder(program/code refprof_objects refprof_abi Zydis::Zydis)
refprof_folder(program/types refprof_code)
refprof_folder(program/patch refprof_code refprof_copy)

refprof_folder(analysis/grammar refprof_base)
refprof_folder(analysis/streams refprof_grammar refprof_code)
refprof_folder(analysis/profile refprof_streams refprof_code)
refprof_folder(analysis/loops refprof_profile refprof_code)
refprof_folder(analysis/machine refprof_base)
refprof_folder(analysis/costs refprof_loops refprof_machine refprof_types)
refprof_folder(analysis/replay refprof_machine refprof_code refprof_pool_core)
refprof_folder(analysis/patterns refprof_replay)

refprof_folder(features/show refprof_costs nlohmann_json::nlohmann_json)
refprof_folder(features/output refprof_show refprof_foreign)
refprof_folder(features/report refprof_show ZLIB::ZLIB)
refprof_folder(features/capture refprof_report refprof_output refprof_record)
refprof_folder(features/dump refprof_show refprof_abi)
refprof_folder(features/compare refprof_output)
refprof_folder(features/diff refprof_show)
refprof_folder(features/simulate refprof_show refprof_machine)
refprof_folder(features/advise refprof_report refprof_patterns refprof_loops refprof_types)
refprof_folder(features/run refprof_show refprof_code)
refprof_folder(features/tune refprof_run refprof_replay refprof_patch)
refprof_folder(features/study refprof_simulate refprof_output refprof_record tomlplusplus::tomlplusplus)

add_subdirectory(api)
add_subdirectory(cli)

add_executable(refprof_supervisor_program input/supervisor/main.cpp)
target_link_libraries(refprof_supervisor_program PRIVATE refprof_supervisor)
target_compile_options(refprof_supervisor_program PRIVATE ${REFPROF_WARNINGS})
set_target_properties(refprof_supervisor_program PROPERTIES
  OUTPUT_NAME supervisor RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/refprof)

add_dependencies(refprof_record refprof_agent refprof_supervisor_program refprof_recorder)
target_include_directories(refprof_record SYSTEM PRIVATE ${valgrind_INCLUDE_DIRS})
add_dependencies(refprof_run refprof_pools refprof_timer)
target_compile_definitions(refprof_foreign PRIVATE ZLIB_CONST)
target_compile_definitions(refprof_report PRIVATE ZLIB_CONST)
target_compile_definitions(refprof_study PRIVATE REFPROF_VERSION="${PROJECT_VERSION}")
# Packing the stores of their hot loops into vectors costs more than it saves.
foreach(folder trace objects streams)
  target_compile_options(refprof_${folder} PRIVATE -fno-tree-slp-vectorize)
endforeach()
# Nothing in these is hot, and the JSON library takes long to optimise.
foreach(folder show output report capture compare diff run study)
  target_compile_options(refprof_${folder} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

refprof_embed(refprof_show kChartLibrary ${CHART_JS})
refprof_embed(refprof_show kPageScript features/show/page.js)
refprof_embed(refprof_show kPageStyle features/show/page.css)
refprof_embed(refprof_report kProfileBody features/report/profile.html)
refprof_embed(refprof_report kProfileScript features/report/profile.js)
refprof_embed(refprof_report kProfileStyle features/report/profile.css)
refprof_embed(refprof_diff kDiffScript features/diff/diff.js)
refprof_embed(refprof_advise kFindingsScript features/advise/findings.js)
refprof_embed(refprof_advise kFindingsStyle features/advise/findings.css)
refprof_embed(refprof_study kStudyBody features/study/study.html)
refprof_embed(refprof_study kStudyScript features/study/study.js)
