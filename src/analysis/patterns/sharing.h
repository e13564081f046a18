// Finds the cache lines that threads pull back and forth, and tells whether they use the same bytes
// of them (true sharing) or different ones (false sharing).
#pragma once

#include <array>
#include <map>

#include "analysis/replay/steps.h"

namespace refprof {

/// One thread's access to a line that another thread uses too.
struct Sharer {
  uint32_t thread = 0;
  UseId use = kNoUse;
  BlockId block = kNoBlock;
  /// In its block or variable.
  uint64_t offset = 0;
  bool is_store = false;
};

/// What two uses, or one use in two threads, did to each other. The accesses of both are counted.
struct Contention {
  uint64_t false_accesses = 0;
  uint64_t true_accesses = 0;
  /// An example of the kind that there is more of. The first is a store.
  std::array<Sharer, 2> sharers;

  bool is_false() const { return false_accesses > 2 * true_accesses; }
};

struct Sharing {
  /// Most accesses first.
  std::vector<Contention> contentions;
  /// By UseId: the share of its references that another thread contends for, falsely.
  std::vector<double> false_shares;
};

/// A trace holds each thread's accesses in long stretches, so it does not show how they
/// interleaved. Threads count as using a line at the same time if they take turns at it, or at its
/// site, and their accesses are not far apart. Then each access of the less busy thread meets one
/// of the other.
class SharingFinder {
 public:
  /// Only these uses are looked at.
  explicit SharingFinder(std::span<const UseKey> uses);

  void add(const Batch& batch);
  Sharing finish() const;

 private:
  /// What one thread did lately to a line. The masks have a bit for each byte.
  struct Holder {
    Sharer latest;
    Sharer latest_store;
    uint64_t time = 0;
    uint32_t accesses = 0;
    /// Those since another thread was here.
    uint32_t stretch = 0;
    /// Those that have not yet met one of another thread.
    uint32_t unmet = 0;
    /// Of the latest few accesses, and of as many before them.
    std::array<uint64_t, 2> touched{};
    std::array<uint64_t, 2> written{};
  };
  struct Line {
    uint64_t line;
    /// The latest thread first.
    std::array<Holder, 2> holders;
  };
  struct Meetings {
    std::array<uint64_t, 2> counts{};
    std::array<std::array<Sharer, 2>, 2> examples;
  };
  /// The threads that worked on a site, in their stretches.
  struct Turns {
    uint32_t thread = 0;
    uint64_t length = 0;
    /// The thread of the latest turn, and the number of turns that each has had.
    uint32_t latest = UINT32_MAX;
    std::map<uint32_t, uint64_t> counts;
  };

  void note_turn(const Step& step);
  void add(const Step& step, Line& line);

  std::vector<UseKey> uses_;
  LargeVector<Line> lines_;
  std::map<std::pair<UseId, UseId>, Meetings> meetings_;
  /// By SiteId.
  std::vector<Turns> turns_;
  /// These three are by UseId.
  std::vector<uint64_t> references_;
  std::vector<uint64_t> falsely_met_;
  std::vector<bool> takes_turns_;
  uint64_t time_ = 0;
  uint32_t burst_ = 0;
};

}  // namespace refprof
