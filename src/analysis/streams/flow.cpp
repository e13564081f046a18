// Derives the flow graph from the split graph and the order of the pieces, without the trace.
#include <mutex>

#include "analysis/streams/hot_streams.h"
#include "base/error.h"
#include "base/numbers.h"
#include "base/parallel.h"

namespace refprof {

namespace {

using EdgeVisitor = std::function<void(std::span<const FlowEdge>)>;

constexpr size_t kFlowAhead = 16;

/// The first and the last hot stream within a sequence, each plus 1; both are 0 if it has none.
struct Ends {
  uint32_t first;
  uint32_t last;
};

/// Frequent edges add up in a small table, and are given only when another takes their place.
class EdgeBatcher {
 public:
  explicit EdgeBatcher(const EdgeVisitor& visit) : visit_(visit) {}

  /// Adds the edge for `right` following `left` `count` times, and returns the ends of the two
  /// joined.
  [[gnu::always_inline]] Ends join(Ends left, Ends right, uint64_t count) {
    added_[added_count_] = {left.last - 1, right.first - 1, count};
    added_count_ += size_t{left.last != 0} & size_t{right.first != 0};
    if (added_count_ == added_.size()) add_up();
    return {left.first | (right.first & -uint32_t{left.first == 0}),
            right.last | (left.last & -uint32_t{right.last == 0})};
  }

  void finish() {
    add_up();
    std::erase_if(recent_, [](const FlowEdge& edge) { return edge.count == 0; });
    visit_(recent_);
  }

 private:
  static constexpr int kRecentBits = 14;

  [[gnu::noinline]] void add_up() {
    size_t displaced = 0;
    for (const FlowEdge edge : std::span(added_).first(std::exchange(added_count_, 0))) {
      FlowEdge& known =
          recent_[(uint64_t{edge.to} << 32 | edge.from) * kGoldenRatio >> (64 - kRecentBits)];
      if (known.from == edge.from && known.to == edge.to) {
        known.count += edge.count;
        continue;
      }
      added_[displaced] = known;
      displaced += size_t{known.count != 0};
      known = edge;
    }
    if (displaced > 0) visit_(std::span(added_).first(displaced));
  }

  const EdgeVisitor& visit_;
  std::vector<FlowEdge> recent_ = std::vector<FlowEdge>(1 << kRecentBits);
  std::array<FlowEdge, 512> added_;
  size_t added_count_ = 0;
};

/// Each time a cold node occurs, its two parts meet.
LargeVector<Ends> flow_within_nodes(const SplitGraph& graph, std::span<const bool> is_hot,
                                    std::span<const uint32_t> stand_ins, EdgeBatcher& edges) {
  LargeVector<Ends> ends(graph.nodes.size());
  size_t stream = stand_ins.size();
  for (size_t index = graph.nodes.size() - 1; index > 0; --index) {
    const auto& [piece, parts] = graph.nodes[index];
    for (const uint32_t part : graph.nodes[index - std::min(index, kFlowAhead)].parts) {
      load_early(&ends[part]);
    }
    if (is_hot[index]) {
      const uint32_t end = stand_ins[--stream] + 1;
      ends[index] = {end, end};
    } else {
      ends[index] = edges.join(ends[parts[0]], ends[parts[1]], piece.count);
    }
  }
  REFPROF_ASSERT(stream == 0);
  return ends;
}

/// Joins the outermost nodes of each piece. `ends_of_piece` starts as zeros.
void flow_within_pieces(const SplitGraph& graph, const LargeVector<Ends>& ends_of_node,
                        std::span<const Piece> pieces, Ends* ends_of_piece, EdgeBatcher& edges) {
  struct Part {
    uint32_t piece;
    uint32_t node;
  };
  std::vector<Part> parts(size_t{2} * kMaxStreamLength);
  for (uint32_t piece = 0; piece < pieces.size();) {
    size_t count = 0;
    for (; piece < pieces.size() && count < kMaxStreamLength; ++piece) {
      const std::span<const uint32_t> nodes = graph.nodes_in(pieces[piece]);
      load_far_after(nodes.data());
      for (const uint32_t node : nodes) {
        parts[count] = {piece, node};
        count += size_t{node != 0};
      }
    }
    visit_with_look_ahead(
        std::span(parts).first(count), [&](const Part& it) { load_early(&ends_of_node[it.node]); },
        [&](const Part& it) {
          Ends& whole = ends_of_piece[it.piece];
          whole = edges.join(whole, ends_of_node[it.node], pieces[it.piece].count);
        });
  }
}

void flow_between_pieces(Spool<Turn>& order, const Ends* ends_of_piece, EdgeBatcher& edges) {
  std::vector<uint32_t> last_of_thread{0};
  uint32_t thread = 0;
  order.read([&](std::span<const Turn> turns) {
    uint32_t last = last_of_thread[thread];
    visit_with_look_ahead(
        turns,
        [&](Turn turn) {
          const auto value = static_cast<uint32_t>(turn);
          load_early(ends_of_piece + (value < kThreadTurnBit ? value : 0));
        },
        [&](Turn turn) {
          const auto value = static_cast<uint32_t>(turn);
          if (value < kThreadTurnBit) [[likely]] {
            last = edges.join({last, last}, ends_of_piece[value], 1).last;
          } else if (turn == kGapTurn) {
            last = 0;
          } else {
            last_of_thread[std::exchange(thread, value & ~kThreadTurnBit)] = last;
            if (thread >= last_of_thread.size()) last_of_thread.resize(thread + 1);
            last = last_of_thread[thread];
          }
        });
    last_of_thread[thread] = last;
  });
}

}  // namespace

void HotStreams::visit_flow(std::span<const uint32_t> stand_ins, const EdgeVisitor& visit) {
  REFPROF_ASSERT(stand_ins.size() == streams_.size());
  EdgeBatcher edges(visit);
  const std::span<const Piece> pieces = pieces_.all();
  LargeVector<Ends> ends_of_piece(pieces.size());
  {
    const LargeVector<Ends> ends_of_node = flow_within_nodes(graph_, is_hot_, stand_ins, edges);
    std::mutex visiting;
    const EdgeVisitor visit_alone = [&](std::span<const FlowEdge> batch) {
      const std::lock_guard guard(visiting);
      visit(batch);
    };
    run_on_parts(pieces.size(), [&](size_t /*part*/, size_t first, size_t end) {
      EdgeBatcher own_edges(visit_alone);
      flow_within_pieces(graph_, ends_of_node, pieces.subspan(first, end - first),
                         ends_of_piece.begin() + first, own_edges);
      own_edges.finish();
    });
  }
  flow_between_pieces(pieces_.order(), ends_of_piece.begin(), edges);
  edges.finish();
}

}  // namespace refprof
