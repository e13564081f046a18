refprof_library(foreign
  SOURCES any_trace.cpp champsim.cpp compressed_input.cpp csv_trace.cpp dinero.cpp drmemtrace.cpp
          drmemtrace_folder.cpp heap_calls.cpp heap_functions.cpp lackey.cpp pinatrace.cpp
          recognition.cpp text_trace.cpp trace_builder.cpp trace_file.cpp unpacked_input.cpp
          zip_input.cpp
  LINKS refprof_trace absl::node_hash_map PkgConfig::libarchive PkgConfig::liblz4
        PkgConfig::liblzma ZLIB::ZLIB)
target_compile_definitions(refprof_foreign PRIVATE ZLIB_CONST)
