refprof_library(base
  SOURCES amount.cpp bytes.cpp cgroup.cpp chunk_file.cpp csv.cpp file.cpp option_values.cpp
          process.cpp programs.cpp
  LINKS fmt::fmt absl::flat_hash_map absl::flat_hash_set absl::strings absl::cleanup
        PkgConfig::xxhash PkgConfig::zstd Threads::Threads ${CSV_LIBRARY})
