// Sorts sequences into priorities by their count, and withholds the highest priorities that fit.
#include "analysis/streams/withholding.h"

#include <bit>

#include "base/parallel.h"

namespace refprof {

namespace {

constexpr size_t kNodesAhead = 16;

/// 0 for a sequence that cannot be chosen. Otherwise it grows with the count.
using Priority = uint8_t;
constexpr size_t kPriorities = 256;
using BytesByPriority = std::array<uint64_t, kPriorities>;

/// Four steps for each power of two.
Priority priority_of(uint64_t count) {
  if (count < 8) return static_cast<Priority>(count);
  const auto shift = static_cast<unsigned>(std::bit_width(count)) - 3;
  return static_cast<Priority>(4 * shift + (count >> shift));
}

class Withholder {
 public:
  Withholder(Pieces& pieces, SplitGraph& graph, const Lifetimes& lifetimes)
      : pieces_(pieces), graph_(graph), lifetimes_(lifetimes) {}

  void set_cutoff(uint64_t bytes) {
    std::array<BytesByPriority, 2> wanted{};
    run_in_parallel({[&] { rank_nodes(wanted[0]); }, [&] { rank_lone_pieces(wanted[1]); }});
    for (cutoff_ = kPriorities - 1; cutoff_ > 0; --cutoff_) {
      const uint64_t here = wanted[0][cutoff_] + wanted[1][cutoff_];
      if (here > bytes) {
        share_at_cutoff_ = static_cast<uint32_t>((__uint128_t{bytes} << 32) / here);
        return;
      }
      bytes -= here;
    }
  }

  LargeVector<Piece> withhold(std::span<const bool> is_hot) {
    LargeVector<Piece> withheld;
    for (SplitNode& node : graph_.nodes) node.piece.count = 0;
    for (PieceId id = 0; id < pieces_.all().size(); ++id) {
      const Piece& piece = pieces_.all()[id];
      if (is_chosen(piece, of_piece_[id])) {
        withheld.push_back(piece);
        pieces_.clear_count(id);
        continue;
      }
      for (const uint32_t node : graph_.nodes_in(piece)) {
        graph_.nodes[node].piece.count += piece.count;
      }
    }
    for (size_t index = 1; index < graph_.nodes.size(); ++index) {
      auto& [piece, parts] = graph_.nodes[index];
      if (piece.count == 0) continue;
      if (is_chosen(piece, of_node_[index])) {
        withheld.push_back(piece);
        piece.count = 0;
      } else if (!is_hot[index]) {
        for (const uint32_t part : parts) graph_.nodes[part].piece.count += piece.count;
      }
    }
    graph_.nodes[0] = {};
    return withheld;
  }

 private:
  Priority rank(const Piece& piece, BytesByPriority& wanted) const {
    if (piece.count == 0 || !lifetimes_.can_recur(pieces_.elements_of(piece))) return 0;
    const PieceLoad load{1, piece.length, piece.count > 1 ? piece.length : 0};
    const Priority priority = priority_of(piece.count);
    wanted[priority] += load.held_bytes() + load.selection_bytes(graph_.min_length);
    return priority;
  }

  void rank_nodes(BytesByPriority& wanted) {
    const LargeVector<SplitNode>& nodes = graph_.nodes;
    for (size_t index = 0; index < nodes.size(); ++index) {
      const Piece& ahead = nodes[std::min(index + kNodesAhead, nodes.size() - 1)].piece;
      if (ahead.count > 0) __builtin_prefetch(pieces_.elements_of(ahead).data());
      of_node_.push_back(rank(nodes[index].piece, wanted));
    }
  }

  /// Covers the pieces that have no node because they occur only once.
  void rank_lone_pieces(BytesByPriority& wanted) {
    for (const Piece& piece : pieces_.all()) {
      const bool is_lone = piece.length >= graph_.min_length && piece.count == 1 &&
                           graph_.nodes[graph_.nodes_in(piece)[0]].piece.length != piece.length;
      of_piece_.push_back(is_lone ? rank(piece, wanted) : 0);
    }
  }

  /// At the cutoff priority, a hash of the content decides. So the same sequences stay at each
  /// shedding and are still there when a long cycle repeats, which the newest or oldest would not
  /// be.
  bool is_chosen(const Piece& piece, Priority priority) const {
    if (priority != cutoff_ || priority == 0) return priority > cutoff_;
    return static_cast<uint32_t>(fingerprint(pieces_.elements_of(piece)) >> 2) < share_at_cutoff_;
  }

  Pieces& pieces_;
  SplitGraph& graph_;
  const Lifetimes& lifetimes_;
  LargeVector<Priority> of_node_;
  LargeVector<Priority> of_piece_;
  Priority cutoff_ = 0;
  /// The share of the sequences at the cutoff that is withheld, out of 2^32.
  uint32_t share_at_cutoff_ = 0;
};

}  // namespace

LargeVector<Piece> withhold_frequent(Pieces& pieces, SplitGraph& graph,
                                     std::span<const bool> is_hot, uint64_t bytes,
                                     const Lifetimes& lifetimes) {
  Withholder withholder(pieces, graph, lifetimes);
  withholder.set_cutoff(bytes);
  return withholder.withhold(is_hot);
}

}  // namespace refprof
