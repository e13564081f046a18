#pragma once

// Tells what kind of thing a file holds, so that a result does not replace something else.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace refprof {

enum class FileKind : uint8_t {
  profile,
  trace,
  plan,
  text,
  json,
  html,
  csv,
  csv_trace,
  event_counts,
  dot,
  pprof,
  callgrind,
  // refprof writes none of these.
  source_code,
  foreign_trace,
  program,
  binary,
  unreadable
};

/// For a value of `--format`.
FileKind kind_of_format(std::string_view format);
/// By its first bytes, and for source code by its name. Nothing if it is missing,
/// empty or no regular file.
std::optional<FileKind> kind_of_file(const std::filesystem::path& path);
/// "a profile", "JSON".
std::string_view noun_of(FileKind kind);

}  // namespace refprof
