#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "input/trace/source.h"

namespace refprof {

enum class TraceFormat : uint8_t {
  automatic,
  native,
  lackey,
  pin,
  drmemtrace,
  champsim,
  champsim_cloudsuite,
  dinero,
  csv
};

/// As `--input-format` spells it.
std::string_view name_of(TraceFormat format);
std::vector<TraceFormat> all_trace_formats();

/// A file, a folder, or "-"; plain, gzip, zlib, xz, zstd, lz4 or zip.
std::shared_ptr<Source> stored_trace(const std::filesystem::path& path,
                                     TraceFormat format = TraceFormat::automatic);

}  // namespace refprof
