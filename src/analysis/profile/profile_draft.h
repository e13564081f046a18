// Turns a run's pieces into a profile. Usually it gets all of them at the end of the run. At the
// memory limit it sheds the pieces so far: it adds their hot streams to its tally, drops the cold
// rest, and gives back only the sequences that are worth counting further (see withholding.h).
#pragma once

#include "analysis/profile/stream_tally.h"
#include "program/objects/lifetimes.h"

namespace refprof {

class ProfileDraft {
 public:
  /// `ranks` and `facts` must outlive the draft.
  ProfileDraft(const StreamOptions& options, const Ranks& ranks, RunFacts& facts)
      : options_(options), ranks_(ranks), facts_(facts) {}

  /// Sheds at the threshold of the run so far, and returns the withheld sequences. They need about
  /// `kept_bytes`, and the tally is cut down to `own_bytes`.
  Pieces shed(Pieces pieces, uint64_t kept_bytes, size_t own_bytes, const Lifetimes& lifetimes,
              Namer& namer);
  /// Fills in the parts of `profile` that come from pieces. No heap object is live in `lifetimes`.
  void finish(Pieces pieces, const Lifetimes& lifetimes, const std::function<Namer&()>& namer,
              Profile& profile);

  const StreamOptions& options() const { return options_; }
  /// As of the latest shedding.
  size_t memory_bytes() const { return memory_bytes_; }

 private:
  /// The references that one selection left cold for good.
  struct Dropped {
    uint64_t threshold = 0;
    uint64_t references = 0;
    /// How many of them went to objects that were also alive at another selection. Their sequences
    /// may have been cold only because they were counted in parts.
    uint64_t unsure = 0;
  };

  /// Adds the pieces' references, times `sign`, to the counts and to `dropped`. If `fates` is
  /// null, none of them counts as unsure.
  void count(const Pieces& pieces, int sign, const PieceFates* fates, Dropped& dropped);
  /// Records a selection. `dropped` counts all references of the pieces; the hot ones are taken
  /// off.
  void note_dropped(const HotStreams& hot, const PieceFates& fates, Dropped dropped);
  HeatTotals totals() const;
  uint64_t lost_heat_bound(const Profile& profile) const;

  StreamOptions options_;
  const Ranks& ranks_;
  RunFacts& facts_;
  StreamTally tally_;
  size_t memory_bytes_ = 0;
  uint64_t references_ = 0;
  std::vector<uint64_t> references_by_pc_;
  uint64_t unnamed_references_ = 0;
  std::vector<Dropped> dropped_;
  /// The heat of all streams that were added to the tally.
  uint64_t taken_heat_ = 0;
};

}  // namespace refprof
