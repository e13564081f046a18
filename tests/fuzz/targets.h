// The readers that are fuzzed, each with its seeds.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace refprof {

struct FuzzTarget {
  std::string name;
  /// Reads any bytes. It may fail with an Error, and in no other way.
  std::function<void(std::string_view)> read;
  /// Inputs that it accepts.
  std::vector<std::string> seeds;
};

std::vector<FuzzTarget> fuzz_targets();
/// Those of them that read what a recorder writes.
std::vector<FuzzTarget> recorder_targets();

/// Stands between the parts of an input that has several.
inline constexpr std::string_view kPartMark = "<part>";
std::vector<std::string_view> parts_of(std::string_view bytes);

/// Control records of the Valgrind recorder, which fit four accesses of point 0.
std::vector<std::string> sample_controls();

}  // namespace refprof
