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

/// Control records of the live channel, which fit four accesses of point 0.
std::vector<std::string> sample_controls();

}  // namespace refprof
