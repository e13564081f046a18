// Holds the accesses of a bounded number of bursts, which stay spread evenly over a growing run.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/file.h"
#include "input/trace/event.h"

namespace refprof {

/// What the events before an access say of it.
struct AccessState {
  uint32_t thread = 0;
  bool in_allocator = false;
  bool operator==(const AccessState&) const = default;
};

/// A *position* counts the accesses that were ever stored, also those that were dropped since.
struct Burst {
  /// Accesses in a row with one state.
  struct Stretch {
    /// How many accesses of the burst come before it.
    uint32_t offset;
    AccessState state;
    bool follows_gap;
  };

  uint64_t position = 0;
  uint64_t length = 0;
  /// The accesses of the part of the run that it was drawn from, its own among them.
  uint64_t stands_for = 0;
  std::vector<Stretch> stretches;
  /// Those that stand for its accesses.
  std::vector<Sample> samples;
  /// How many of some of its accesses each instruction made, by a hash of its number.
  std::array<uint32_t, 64> code_counts{};
  File file;

  uint64_t end() const { return position + length; }
};

class BurstReservoir {
 public:
  void start_burst();
  /// These three add to the latest burst.
  void add(std::span<const Access> accesses, AccessState state, bool follows_gap);
  void add(const Sample& sample) { bursts_.back().samples.push_back(sample); }
  void add_skipped(uint64_t accesses);
  /// Joins neighbouring parts of the run until there are at most `count`. One of the two bursts
  /// stays, by a draw that gives every access of the two parts the same chance. Parts that run the
  /// same code are joined sooner, so that a short phase keeps a burst.
  void thin_to(size_t count);
  /// Call it before the files are read.
  void flush();

  /// Whether an access from `first` up to `end` is kept.
  bool overlaps(uint64_t first, uint64_t end) const;
  /// In the order of the run.
  std::vector<Burst>& bursts() { return bursts_; }
  uint64_t position() const { return position_; }
  /// All accesses so far, stored or skipped.
  uint64_t run_length() const { return run_length_; }
  bool is_whole() const { return is_whole_; }

 private:
  std::vector<Burst> bursts_;
  /// The latest burst's accesses that are not yet in its file.
  std::vector<Access> unwritten_;
  /// That of the burst that was dropped last. Writing over it is faster than filling a new one.
  std::optional<File> spare_file_;
  uint64_t position_ = 0;
  uint64_t run_length_ = 0;
  uint64_t draws_ = 0;
  bool is_whole_ = true;
};

}  // namespace refprof
