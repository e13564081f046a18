#pragma once

#include <functional>
#include <vector>

#include "analysis/streams/rising_threshold.h"
#include "analysis/streams/selector.h"

namespace refprof {

class Lifetimes;

/// `to` was the next hot stream after `from`, `count` times.
struct FlowEdge {
  uint32_t from = 0;
  uint32_t to = 0;
  uint64_t count = 0;
  bool operator==(const FlowEdge&) const = default;
};

/// The hot data streams of a run, and their flow graph.
class HotStreams {
 public:
  /// `shed` is what the run had beside the pieces.
  HotStreams(Pieces pieces, const Ranks& ranks, const StreamOptions& options, HeatTotals shed);

  /// Takes out the counts of the most frequent sequences that can recur, as many as `bytes` allow.
  /// The streams and the flow within pieces then tell only of the rest.
  void withhold(uint64_t bytes, const Lifetimes& lifetimes);
  /// After `withhold`, tells what higher thresholds would make of the streams. It uses up the flow.
  void visit_higher_thresholds(const std::function<void(const StreamChange&)>& visit) {
    raise_threshold(graph_, is_hot_, std::move(totals_), threshold_, visit);
  }
  /// The withheld sequences, to go on from. It leaves no streams.
  Pieces take_withheld();
  uint64_t withheld_count(size_t stream) const {
    return withheld_counts_.empty() ? 0 : withheld_counts_[stream];
  }

  uint64_t threshold() const { return threshold_; }
  const Pieces& pieces() const { return pieces_; }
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

  /// Gives the edges between indices of `streams`, in batches. One edge may come many times: its
  /// counts add up.
  void visit_flow(const std::function<void(std::span<const FlowEdge>)>& visit);

  /// Gives each occurrence of a hot stream in every thread but one, as an index of `streams`.
  void visit_threads(uint32_t left_out,
                     const std::function<void(uint32_t thread, uint32_t stream)>& visit);

 private:
  Pieces pieces_;
  SplitGraph graph_;
  uint64_t threshold_;
  /// For each node.
  LargeVector<bool> is_hot_;
  LargeVector<uint64_t> totals_;
  LargeVector<Piece> streams_;
  LargeVector<uint64_t> withheld_counts_;
  LargeVector<Piece> withheld_;
};

}  // namespace refprof
