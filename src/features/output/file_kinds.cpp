// Recognises files by their magic bytes, first lines and names.
#include "features/output/file_kinds.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>

#include "base/chunk_file.h"
#include "input/foreign/any_trace.h"

namespace refprof {

namespace {

constexpr size_t kSniffedBytes = 4096;

constexpr const char* kSourceEndings =
    " .c .h .cc .cpp .cxx .hh .hpp .hxx .inc .s .asm .cu .f .for .f90 .f95 .f03 .f08 .rs .go .zig "
    ".d .m .swift .java .cs .hs .ml .py .pl .pm .rb .lua .js .ts .sh .bash .awk .sql .tex .cmake "
    ".mk .ninja .toml .yaml .yml .ini .patch .diff makefile cmakelists.txt dockerfile ";
/// Traces that only their names give away.
constexpr const char* kForeignTraceEndings = " .din funclist.log modules.log ";

/// Whether the path's ending or name is in the list, whose entries are lower case, between spaces.
bool is_named_in(const char* list, const std::filesystem::path& path) {
  return std::ranges::any_of(std::array{path.extension(), path.filename()}, [&](const auto& name) {
    return absl::StrContains(list, " " + absl::AsciiStrToLower(name.string()) + " ");
  });
}

/// A pprof file is a gzipped protobuf message that begins with a value type.
bool is_pprof(const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  std::array<char, 3> start{};
  return file && gzread(file.get(), start.data(), start.size()) == start.size() &&
         start[0] == '\x0a' && start[2] == '\x08';
}

bool is_column_name(absl::string_view cell) {
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '"'; };
  cell = absl::StripAsciiWhitespace(cell);
  return !cell.empty() && !absl::ascii_isdigit(cell[0]) && std::ranges::all_of(cell, fits);
}

/// The kind of CSV file that has this header; nothing if the line is not a CSV header.
std::optional<FileKind> kind_of_table(absl::string_view line) {
  const std::vector<absl::string_view> cells = absl::StrSplit(line, absl::ByAnyChar(",;\t"));
  if (cells.size() < 2 || !std::ranges::all_of(cells, is_column_name)) return std::nullopt;
  const auto has = [&](const char* name) {
    return std::ranges::any_of(cells, [&](absl::string_view cell) {
      return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(cell), name);
    });
  };
  return has("event") && has("count") ? FileKind::event_counts : FileKind::csv;
}

FileKind kind_of_text(absl::string_view head, const std::filesystem::path& path) {
  head = absl::StripLeadingAsciiWhitespace(absl::StripPrefix(head, "\xef\xbb\xbf"));
  const auto begins = [&](const char* start) { return absl::StartsWithIgnoreCase(head, start); };
  for (absl::string_view line : absl::StrSplit(head, '\n', absl::SkipWhitespace())) {
    line = absl::StripLeadingAsciiWhitespace(line);
    if (absl::StartsWithIgnoreCase(line, "refprof-plan")) return FileKind::plan;
    if (line.front() != '#') break;
  }
  if (begins("# callgrind format")) return FileKind::callgrind;
  if (begins("<!doctype html") || begins("<html")) return FileKind::html;
  if (begins("digraph")) return FileKind::dot;
  if (begins("#!") || is_named_in(kSourceEndings, path)) return FileKind::source_code;
  if (begins("{") || begins("[")) return FileKind::json;
  const TraceFormat format = text_trace_format({head.data(), head.size()});
  if (format == TraceFormat::csv) return FileKind::csv_trace;
  if (format != TraceFormat::automatic) return FileKind::foreign_trace;
  if (const auto kind = kind_of_table(head.substr(0, head.find('\n')))) return *kind;
  return is_named_in(kForeignTraceEndings, path) ? FileKind::foreign_trace : FileKind::text;
}

}  // namespace

FileKind kind_of_format(std::string_view format) {
  using enum FileKind;
  for (const auto& [name, kind] : {std::pair("json", json),
                                   {"html", html},
                                   {"csv", csv},
                                   {"dot", dot},
                                   {"pprof", pprof},
                                   {"callgrind", callgrind}}) {
    if (format == name) return kind;
  }
  return text;
}

std::optional<FileKind> kind_of_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored) || file_size(path, ignored) == 0) return std::nullopt;
  if (access(path.c_str(), R_OK) != 0) return FileKind::unreadable;
  const std::string head = File::open(absolute(path)).read(kSniffedBytes);
  if (head.starts_with(kProfileFormat.magic)) return FileKind::profile;
  if (head.starts_with(kTraceFormat.magic)) return FileKind::trace;
  if (head.starts_with("\177ELF")) return FileKind::program;
  if (head.starts_with("\x1f\x8b")) return is_pprof(path) ? FileKind::pprof : FileKind::binary;
  if (head.starts_with("%PDF") || absl::StrContains(head, '\0')) return FileKind::binary;
  return kind_of_text(head, path);
}

std::string_view noun_of(FileKind kind) {
  constexpr std::array<std::string_view, static_cast<size_t>(FileKind::unreadable) + 1> kNouns{
      "a profile",
      "a trace",
      "a plan",
      "text",
      "JSON",
      "an HTML page",
      "CSV",
      "a trace in CSV",
      "a profile in CSV",
      "a DOT graph",
      "a pprof file",
      "a callgrind file",
      "source code",
      "another tool's trace",
      "a program or library",
      "binary data",
      "something that cannot be read"};
  return kNouns[static_cast<size_t>(kind)];
}

}  // namespace refprof
