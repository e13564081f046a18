// A stored trace as a Source, whatever its format and compression.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "base/file.h"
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

/// Unpacks and reads one file. Files that belong to it are looked for in `folder`, if given.
TraceEnd read_trace_file(Input& file, TraceFormat format, EventSink& sink,
                         const std::filesystem::path& folder = {});

/// The format of a text trace that starts so; `automatic` if its first lines do not tell.
TraceFormat text_trace_format(std::string_view start);

}  // namespace refprof
