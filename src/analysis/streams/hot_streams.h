// The hot data streams of a run and their flow graph: the entry point of this folder. It builds the
// split graph of an engine's pieces, and runs the selector on it.
#pragma once

#include <functional>

#include "analysis/streams/selector.h"

namespace refprof {

class PieceFates;

/// `to` was the next hot stream after `from`, `count` times.
struct FlowEdge {
  uint32_t from = 0;
  uint32_t to = 0;
  uint64_t count = 0;
  bool operator==(const FlowEdge&) const = default;
};

class HotStreams {
 public:
  /// `shed` accounts for the references that earlier sheddings took out of the pieces.
  /// `meanwhile` may read the pieces on a core that the selector leaves idle.
  HotStreams(Pieces pieces, const Ranks& ranks, const StreamOptions& options, HeatTotals shed,
             const std::function<void(const Pieces&)>& meanwhile);

  /// Sets aside the sequences that the run will go on counting: see withholding.h. Afterwards the
  /// streams, and the flow within pieces, count only the occurrences that were not set aside.
  void withhold(uint64_t bytes, const PieceFates& fates);
  /// Reports how higher thresholds would change the streams. Call it after `withhold` and after
  /// `visit_flow`, whose counts it overwrites.
  void visit_higher_thresholds(const std::function<void(const StreamChange&)>& visit) {
    raise_threshold(graph_, is_hot_, std::move(totals_), threshold_, visit);
  }
  /// Returns the withheld sequences as pieces for the engine, and frees the streams.
  Pieces take_withheld();
  uint64_t withheld_count(size_t stream) const {
    return withheld_counts_.empty() ? 0 : withheld_counts_[stream];
  }

  uint64_t threshold() const { return threshold_; }
  /// Longest first.
  std::span<const Piece> streams() const { return streams_; }
  std::span<const Element> elements_of(const Piece& stream) const {
    return pieces_.elements_of(stream);
  }

  /// Calls `visit(stream, elements)` in the order of `streams`, fetching the elements ahead.
  template <typename Visit>
  void for_each_stream(Visit visit) const {
    constexpr size_t kAhead = 16;
    for (size_t at = 0; at < streams_.size(); ++at) {
      const auto ahead = elements_of(streams_[std::min(at + kAhead, streams_.size() - 1)]);
      __builtin_prefetch(&ahead.front());
      __builtin_prefetch(&ahead.back());
      visit(streams_[at], elements_of(streams_[at]));
    }
  }

  /// Gives the edges between streams, in batches and in no fixed order. One edge may come many
  /// times: its counts add up. `stand_ins` has the number by which to call each of `streams`; the
  /// more of them share one, the faster this is.
  void visit_flow(std::span<const uint32_t> stand_ins,
                  const std::function<void(std::span<const FlowEdge>)>& visit);

  /// Gives each occurrence of a hot stream in every thread but one, as an index of `streams`.
  void visit_threads(uint32_t left_out,
                     const std::function<void(uint32_t thread, uint32_t stream)>& visit);

 private:
  void select(const StreamOptions& options, HeatTotals shed);

  Pieces pieces_;
  SplitGraph graph_;
  uint64_t threshold_ = 0;
  /// These two are indexed by node. A total is the count before withholding.
  LargeVector<bool> is_hot_;
  LargeVector<uint64_t> totals_;
  LargeVector<Piece> streams_;
  LargeVector<uint64_t> withheld_counts_;
  LargeVector<Piece> withheld_;
};

}  // namespace refprof
