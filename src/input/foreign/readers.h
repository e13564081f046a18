#pragma once

// The formats that are one file each; docs/traces.md describes them.

#include <cstddef>
#include <string_view>

#include "input/foreign/trace_builder.h"
#include "input/foreign/unpacked_input.h"

namespace refprof {

void read_lackey(UnpackedInput& input, TraceBuilder& trace);
void read_pinatrace(UnpackedInput& input, TraceBuilder& trace);
void read_dinero(UnpackedInput& input, TraceBuilder& trace);
void read_csv_trace(UnpackedInput& input, TraceBuilder& trace);

/// Whether no other format would have this line.
bool is_lackey_line(std::string_view line);
bool is_pinatrace_line(std::string_view line);
bool is_csv_trace_header(std::string_view line);

/// The layouts differ only in their number of destinations, and in what follows the addresses.
struct ChampSimLayout {
  size_t record_bytes;
  size_t destinations;
  size_t stores_offset;
  /// The addresses are followed by two bytes: the address space of the code, and that of the data.
  bool has_address_spaces;
};
inline constexpr ChampSimLayout kChampSimLayout{64, 2, 16, false};
inline constexpr ChampSimLayout kCloudSuiteLayout{96, 4, 24, true};

void read_champsim(UnpackedInput& input, const ChampSimLayout& layout, TraceBuilder& trace);
/// Whether there are enough records to tell, and all are sound.
bool has_champsim_records(std::string_view start, const ChampSimLayout& layout);

}  // namespace refprof
