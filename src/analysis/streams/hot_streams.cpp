// Derives the flow graph from the split graph and the order of the pieces, without the trace.
#include "analysis/streams/hot_streams.h"

#include "analysis/streams/withholding.h"
#include "base/error.h"

namespace refprof {

namespace {

constexpr uint32_t kNoStream = UINT32_MAX;
constexpr size_t kFlowAhead = 16;

/// The first and the last hot stream within a sequence.
struct Ends {
  uint32_t first;
  uint32_t last;
};

class EdgeBatcher {
 public:
  explicit EdgeBatcher(const std::function<void(std::span<const FlowEdge>)>& visit)
      : visit_(visit) {}

  /// Frequent edges add up in a small table, and are given only when another takes their place.
  void add(uint32_t from, uint32_t to, uint64_t count) {
    FlowEdge& known = recent_[(from * 0x9e3779b1 + to * 0x85ebca77) >> (32 - kRecentBits)];
    const bool is_same = (known.from == from) & (known.to == to);
    give(known, !is_same);
    known = {from, to, count + (is_same ? known.count : 0)};
  }
  /// Adds the edge for `right` following `left` `count` times, and returns the ends of the two
  /// joined.
  Ends join(Ends left, Ends right, uint64_t count) {
    add(left.last, right.first, count);
    return {left.first != kNoStream ? left.first : right.first,
            right.last != kNoStream ? right.last : left.last};
  }
  void finish() {
    for (const FlowEdge& edge : recent_) give(edge, true);
    flush();
  }

 private:
  static constexpr int kRecentBits = 12;

  void give(const FlowEdge& edge, bool is_due) {
    edges_[size_] = edge;
    size_ += static_cast<size_t>(is_due & (edge.from != kNoStream) & (edge.to != kNoStream) &
                                 (edge.count != 0));
    if (size_ == edges_.size()) flush();
  }
  void flush() { visit_(std::span(edges_).first(std::exchange(size_, 0))); }

  std::vector<FlowEdge> recent_ = std::vector<FlowEdge>(1 << kRecentBits);
  const std::function<void(std::span<const FlowEdge>)>& visit_;
  std::array<FlowEdge, 256> edges_;
  size_t size_ = 0;
};

}  // namespace

HotStreams::HotStreams(Pieces pieces, const Ranks& ranks, const StreamOptions& options,
                       HeatTotals shed)
    : pieces_(std::move(pieces)) {
  pieces_.seal();
  graph_ = build_split_graph(pieces_, ranks, options);
  for (const Piece& piece : pieces_.all()) shed.references += heat_of(piece);
  threshold_ = select_streams(graph_, options, shed);
  for (const SplitNode& node : graph_.nodes) {
    const bool hot = is_hot(node.piece, threshold_);
    is_hot_.push_back(hot);
    if (hot) streams_.push_back(node.piece);
  }
}

void HotStreams::withhold(uint64_t bytes, const Lifetimes& lifetimes) {
  REFPROF_ASSERT(totals_.empty());
  for (const SplitNode& node : graph_.nodes) totals_.push_back(node.piece.count);
  withheld_ = withhold_frequent(pieces_, graph_, is_hot_, bytes, lifetimes);
  Piece* stream = streams_.begin();
  for (size_t index = 0; index < graph_.nodes.size(); ++index) {
    if (!is_hot_[index]) continue;
    const uint64_t left = graph_.nodes[index].piece.count;
    withheld_counts_.push_back(std::exchange((stream++)->count, left) - left);
  }
}

Pieces HotStreams::take_withheld() {
  graph_ = {};
  streams_ = {};
  totals_ = {};
  Pieces kept;
  for (const Piece& piece : withheld_) {
    const std::span<const Element> elements = pieces_.elements_of(piece);
    kept.add_count(kept.intern(elements, fingerprint(elements)), piece.count);
  }
  return kept;
}

void HotStreams::visit_flow(const std::function<void(std::span<const FlowEdge>)>& visit) {
  EdgeBatcher edges(visit);

  // Within pieces: each time a cold node occurs, its two parts meet.
  LargeVector<Ends> ends(graph_.nodes.size());
  ends[0] = {kNoStream, kNoStream};
  auto stream = static_cast<uint32_t>(streams_.size());
  for (size_t index = graph_.nodes.size() - 1; index > 0; --index) {
    const SplitNode& node = graph_.nodes[index];
    for (const uint32_t part : graph_.nodes[index - std::min(index, kFlowAhead)].parts) {
      __builtin_prefetch(&ends[part]);
    }
    if (is_hot_[index]) {
      --stream;
      ends[index] = {stream, stream};
      continue;
    }
    ends[index] = edges.join(ends[node.parts[0]], ends[node.parts[1]], node.piece.count);
  }
  REFPROF_ASSERT(stream == 0);
  LargeVector<Ends> ends_of_piece;
  for (const Piece& piece : pieces_.all()) {
    const size_t ahead =
        std::min<size_t>(&piece - pieces_.all().data() + 4, pieces_.all().size() - 1);
    for (const uint32_t node : graph_.nodes_in(pieces_.all()[ahead])) {
      __builtin_prefetch(&ends[node]);
    }
    Ends whole = ends[0];
    for (const uint32_t node : graph_.nodes_in(piece)) {
      if (node != 0) whole = edges.join(whole, ends[node], piece.count);
    }
    ends_of_piece.push_back(whole);
  }
  ends = {};

  // Between pieces.
  std::vector<uint32_t> last_of_thread{kNoStream};
  uint32_t thread = 0;
  uint32_t last = kNoStream;
  pieces_.order().read([&](std::span<const Turn> turns) {
    for (size_t at = 0; at < turns.size(); ++at) {
      const auto ahead = static_cast<uint32_t>(turns[std::min(at + kFlowAhead, turns.size() - 1)]);
      __builtin_prefetch(ends_of_piece.begin() + (ahead < kThreadTurnBit ? ahead : 0));
      const Turn turn = turns[at];
      const auto value = static_cast<uint32_t>(turn);
      if (turn == kGapTurn) {
        last = kNoStream;
        continue;
      }
      if ((value & kThreadTurnBit) != 0) {
        last_of_thread[std::exchange(thread, value & ~kThreadTurnBit)] = last;
        if (thread >= last_of_thread.size()) last_of_thread.resize(thread + 1, kNoStream);
        last = last_of_thread[thread];
        continue;
      }
      last = edges.join({last, last}, ends_of_piece[value], 1).last;
    }
  });
  edges.finish();
}

void HotStreams::visit_threads(uint32_t left_out,
                               const std::function<void(uint32_t, uint32_t)>& visit) {
  LargeVector<uint32_t> stream_of_node;
  uint32_t stream = 0;
  for (const bool hot : is_hot_) stream_of_node.push_back(hot ? stream++ : kNoStream);
  uint32_t thread = 0;
  const auto descend = [&](const auto& self, uint32_t node) -> void {
    if (node == 0) return;
    if (stream_of_node[node] != kNoStream) return visit(thread, stream_of_node[node]);
    for (const uint32_t part : graph_.nodes[node].parts) self(self, part);
  };
  pieces_.order().read([&](std::span<const Turn> turns) {
    for (const Turn turn : turns) {
      const auto value = static_cast<uint32_t>(turn);
      if ((value & kThreadTurnBit) != 0) {
        if (turn != kGapTurn) thread = value & ~kThreadTurnBit;
      } else if (thread != left_out) {
        for (const uint32_t node : graph_.nodes_in(pieces_.all()[value])) descend(descend, node);
      }
    }
  });
}

}  // namespace refprof
