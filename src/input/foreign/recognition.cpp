// Tells a file's format from its first block, and explains why some files cannot be read.
#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/chunk_file.h"
#include "input/foreign/formats.h"
#include "input/foreign/text_trace.h"

namespace refprof {

namespace {

constexpr std::string_view kPerfAdvice =
    "this is from perf, which samples: neighbouring lines are not neighbouring references, so "
    "their order means nothing; trace the program with `refprof record`";

/// True for a native trace, and for a profile or a cut header, which the native reader explains.
bool is_for_native_reader(std::string_view start) {
  const std::string_view magic = start.substr(0, kMagicBytes);
  return kTraceFormat.magic.starts_with(magic) || magic == kProfileFormat.magic;
}

/// Why a file that starts so cannot be read, or nothing.
std::string_view obstacle_in(std::string_view start) {
  constexpr size_t kTarMagicOffset = 257;
  if (start.starts_with("PERFILE2")) return kPerfAdvice;
  if ((start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) && start.size() > 3 &&
      (start[2] == '\0') != (start[3] == '\0') && !may_be_champsim(start)) {
    return "this is UTF-16 text; save it as UTF-8";
  }
  if (start.size() > kTarMagicOffset && start.substr(kTarMagicOffset).starts_with("ustar")) {
    return "this is a tar archive; unpack it, and name the trace or its folder";
  }
  // bzip2, the legacy format of lz4, and Snappy.
  if ((start.starts_with("BZh") && start.find("1AY&SY") == 4) ||
      start.starts_with("\x02\x21\x4c\x18") || start.find("sNaPpY") == 4) {
    return "only gzip, zlib, xz, zstd, lz4 frames and zip are read; unpack it into a pipe, and "
           "give `-` as the trace";
  }
  return {};
}

bool is_perf_sample(std::string_view line) {
  return std::ranges::any_of(std::array{"mem-loads", "mem-stores", "ibs_op/", "arm_spe", "|OP LOAD",
                                        "|OP STORE", " cycles:", " cpu-clock:"},
                             [&](const char* sign) { return has_text(line, sign); });
}

/// Returns as many lines as a title may have, and the comments among them.
std::vector<std::string_view> first_text_lines(std::string_view start) {
  std::vector<std::string_view> lines;
  size_t count = 0;
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  for (const auto part : absl::StrSplit(absl::string_view(start.data(), start.size()),
                                        absl::ByAnyChar("\r\n"), absl::SkipWhitespace())) {
    lines.emplace_back(part.data(), part.size());
    if (!lines.back().starts_with('#') && ++count > kMaxTitleLines) break;
  }
  return lines;
}

/// Returns `automatic` if the start of the input does not tell.
TraceFormat format_of(const UnpackedInput& input) {
  for (const FormatRow& row : kFormats) {
    if (row.has_start != nullptr && row.has_start(input.start())) return row.format;
  }
  const TraceFormat format = text_trace_format(input.start());
  if (format != TraceFormat::automatic) return format;
  std::vector<std::string_view> lines = first_text_lines(input.start());
  std::erase_if(lines, [](std::string_view line) { return line.starts_with('#'); });
  const auto perf_samples = std::ranges::count_if(lines, is_perf_sample);
  // One such line among others may be a title.
  if (perf_samples > 1 || (perf_samples == 1 && lines.size() == 1)) {
    fail("{}: {}", input.name(), kPerfAdvice);
  }
  return TraceFormat::automatic;
}

}  // namespace

TraceFormat text_trace_format(std::string_view start) {
  for (const std::string_view line : first_text_lines(start)) {
    // A header may name its other columns anything, so CSV, which is last, is asked first.
    for (size_t row = kFormats.size(); row-- > 0;) {
      if (kFormats[row].has_line && kFormats[row].has_line(line)) return kFormats[row].format;
    }
  }
  return TraceFormat::automatic;
}

TraceFormat choose_format(const UnpackedInput& input, TraceFormat asked) {
  const std::string_view start = input.start();
  if (start.empty() && input.is_cut()) {
    fail("{}: the compressed file is cut short before any data; copy it again", input.name());
  }
  if (asked == TraceFormat::native || start.empty()) return TraceFormat::native;
  if (is_for_native_reader(start)) {
    if (asked == TraceFormat::automatic) return TraceFormat::native;
    if (start.size() >= kMagicBytes) {
      fail("{}: this is refprof's own file, not a {} trace; leave out --input-format", input.name(),
           name_of(asked));
    }
  }
  if (const std::string_view obstacle = obstacle_in(start); !obstacle.empty()) {
    fail("{}: {}", input.name(), obstacle);
  }
  const TraceFormat found = format_of(input);
  if (found == TraceFormat::csv && asked != found && asked != TraceFormat::automatic) {
    fail("{}: it has the header of a csv trace, not of {}; leave out --input-format", input.name(),
         name_of(asked));
  }
  if (asked != TraceFormat::automatic) return asked;
  if (found != TraceFormat::automatic) return found;
  fail(
      "{}: byte 0: this is not a refprof trace, and its content does not show its format{}; if it "
      "is a trace, give --input-format (dinero, champsim and champsim-cloudsuite have no mark)",
      input.name(), input.is_cut() ? " before it is cut short" : "");
}

}  // namespace refprof
