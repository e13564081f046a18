// A run as other profilers' viewers see it: two measures for each instruction.
#pragma once

#include <array>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/profile/profile.h"

namespace refprof {

struct Measure {
  std::string_view name;
  /// One of pprof's units, such as "count".
  std::string_view unit;
  std::string_view description;
};

inline constexpr Measure kAllReferences{"references", "count", "Loads and stores"};

/// Rounds a series of amounts so that their sum stays right.
class Rounder {
 public:
  int64_t next(double value) {
    sum_ += value;
    const int64_t before = std::exchange(rounded_, std::llround(sum_));
    return rounded_ - before;
  }

 private:
  double sum_ = 0;
  int64_t rounded_ = 0;
};

struct SampleRow {
  PcId pc{};
  /// The labels "site" and "field". Each is empty if unknown.
  std::string site;
  std::string field;
  /// One for each measure.
  std::array<int64_t, 2> values{};
};

struct Samples {
  /// Viewers show the first measure by default.
  std::array<Measure, 2> measures;
  std::vector<SampleRow> rows;
};

/// Counts all references and those in hot streams. Only some of the hot ones have a known origin.
Samples samples_of(const Profile& profile);

/// An instruction's frames, at least one, each with a name: where the function is unknown, that of
/// the module and offset.
InlineChain named_frames(const Catalog& catalog, PcId pc);

/// Identifies a function. Two static functions may differ only in file or module.
struct FunctionKey {
  FunctionKey(const Catalog& catalog, PcId pc, const Frame& frame)
      : name(frame.function),
        file(frame.file),
        module_path(catalog.modules[catalog.instructions[pc].pc.module].path) {}

  std::string name;
  std::string file;
  std::string module_path;
  bool operator<(const FunctionKey& other) const {
    return std::tie(name, file, module_path) < std::tie(other.name, other.file, other.module_path);
  }
};

/// A name for each function that no other has: its own, followed where needed by its file or
/// module, as in "work (a.c)".
std::map<FunctionKey, std::string> distinct_names(const std::set<FunctionKey>& functions);

/// A gzipped profile.proto message, with the labels `site` and `field`.
std::string samples_as_pprof(const Profile& profile, const Samples& samples);
std::string samples_as_callgrind(const Profile& profile, const Samples& samples);

}  // namespace refprof
