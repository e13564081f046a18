// The table of trace formats, which docs/traces.md describes. A new format needs a file with its
// reader, a row here and a name in TraceFormat.
#pragma once

#include <array>

#include "input/foreign/any_trace.h"
#include "input/foreign/trace_builder.h"
#include "input/foreign/unpacked_input.h"

namespace refprof {

/// Plays a whole file.
using FormatReader = void(UnpackedInput& input, TraceBuilder& trace);
/// Whether no other format would have this text.
using FormatTest = bool(std::string_view text);

FormatReader read_lackey, read_pinatrace, read_drmemtrace, read_champsim, read_cloudsuite,
    read_dinero, read_csv_trace;
FormatTest is_lackey_line, is_pinatrace_line, is_drmemtrace_start, is_champsim_start,
    is_csv_trace_header;

struct FormatRow {
  TraceFormat format;
  std::string_view name;
  FormatReader* read = nullptr;
  /// Recognises a text format by one of its first lines.
  FormatTest* has_line = nullptr;
  /// Recognises a binary format by its first block.
  FormatTest* has_start = nullptr;
};

inline constexpr auto kFormats = std::to_array<FormatRow>({
    {TraceFormat::automatic, "auto"},
    {TraceFormat::native, "native"},
    {TraceFormat::lackey, "lackey", read_lackey, is_lackey_line},
    {TraceFormat::pin, "pin", read_pinatrace, is_pinatrace_line},
    {TraceFormat::drmemtrace, "drmemtrace", read_drmemtrace, nullptr, is_drmemtrace_start},
    {TraceFormat::champsim, "champsim", read_champsim, nullptr, is_champsim_start},
    {TraceFormat::champsim_cloudsuite, "champsim-cloudsuite", read_cloudsuite},
    {TraceFormat::dinero, "dinero", read_dinero},
    {TraceFormat::csv, "csv", read_csv_trace, is_csv_trace_header},
});

/// Whether the bytes are sound ChampSim records in either layout.
bool may_be_champsim(std::string_view start);

/// The format to read an unread input in, which is never `automatic`. Fails if that is not
/// certain, or if the input is certainly something else.
TraceFormat choose_format(const UnpackedInput& input, TraceFormat asked);

}  // namespace refprof
