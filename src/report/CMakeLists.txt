refprof_library(report
  SOURCES advice_exports.cpp advice_json.cpp advice_page.cpp advice_sketch.cpp advice_text.cpp
          advice_words.cpp callgrind.cpp comparison_report.cpp dot.cpp event_printer.cpp
          flow_report.cpp
          grammar_report.cpp html.cpp json.cpp pprof.cpp profile_exports.cpp profile_json.cpp
          profile_notes.cpp profile_page.cpp profile_text.cpp samples.cpp simulation_json.cpp
          simulation_text.cpp source_text.cpp study_report.cpp study_tables.cpp table.cpp
          trace_printer.cpp tuning_report.cpp verification_report.cpp words.cpp
  LINKS refprof_advice refprof_run refprof_study nlohmann_json::nlohmann_json)
target_link_libraries(refprof_report PRIVATE ZLIB::ZLIB)
# Little here is hot, and it is the longest unit to compile.
target_compile_options(refprof_report PRIVATE $<$<CONFIG:Release>:-O1>)

refprof_embed(refprof_report kChartLibrary ${CHART_JS})
refprof_embed(refprof_report kFindingsScript pages/findings.js)
refprof_embed(refprof_report kPageScript pages/page.js)
refprof_embed(refprof_report kPageStyle pages/page.css)
refprof_embed(refprof_report kProfileBody pages/profile.html)
refprof_embed(refprof_report kProfileScript pages/profile.js)
refprof_embed(refprof_report kProfileStyle pages/profile.css)
refprof_embed(refprof_report kStudyBody pages/study.html)
refprof_embed(refprof_report kStudyScript pages/study.js)
target_compile_definitions(refprof_report PRIVATE ZLIB_CONST)
