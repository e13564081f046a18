// Tells what kind of thing a file holds, so that a result does not replace something else.
#pragma once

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

/// The kind of file that a value of `--format` writes.
FileKind kind_of_format(std::string_view format);
/// Goes by the file's first bytes, and for source code by its name. Nothing if the file is missing,
/// empty or not a regular file.
std::optional<FileKind> kind_of_file(const std::filesystem::path& path);
/// "a profile", "JSON".
std::string_view noun_of(FileKind kind);

}  // namespace refprof
