refprof_library(types
  SOURCES allocating_frames.cpp arrays.cpp debug_module.cpp flatten.cpp flaws.cpp fortran.cpp
          function_code.cpp missing_info.cpp rust.cpp sightings.cpp spelling.cpp
          type_finder.cpp type_system.cpp verdict.cpp x86.cpp
  LINKS refprof_objects)
