#pragma once

#include "analysis/profile/stream_tally.h"
#include "program/objects/lifetimes.h"

namespace refprof {

/// What a run's pieces are turned into. It is given all pieces at the end of the run; before that,
/// only when they must be shed to stay within the memory limit.
class ProfileDraft {
 public:
  /// All that it refers to must outlive it.
  ProfileDraft(const StreamOptions& options, const Ranks& ranks, RunFacts& facts)
      : options_(options), ranks_(ranks), facts_(facts) {}

  /// Selects at the threshold of the run so far, takes the hot streams that it does not give back,
  /// and drops the cold ones. What it gives back needs about `kept_bytes`, and its own signatures
  /// at most `own_bytes`.
  Pieces shed(Pieces pieces, uint64_t kept_bytes, size_t own_bytes, const Lifetimes& lifetimes,
              Namer& namer);
  /// Fills in all that comes from the pieces. In `lifetimes`, no heap object is live.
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
    /// Those to objects that also lived at another selection, whose counts are thus incomplete.
    uint64_t unsure = 0;
  };

  /// Adds the pieces' references, times `sign`, to the counts and to `dropped`. Without
  /// `lifetimes`, none is taken for unsure.
  void count(const Pieces& pieces, int sign, const Lifetimes* lifetimes, Dropped& dropped);
  /// `dropped` comes with all the references of the pieces.
  void note_dropped(const HotStreams& hot, const Lifetimes& lifetimes, Dropped dropped);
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
  /// Of the streams that were added to the tally.
  uint64_t taken_heat_ = 0;
};

}  // namespace refprof
