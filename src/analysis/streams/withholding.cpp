// Sorts sequences into priorities by their count, and withholds the highest priorities that fit.
#include "analysis/streams/withholding.h"

#include <bit>

#include "base/parallel.h"

namespace refprof {

namespace {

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
  Withholder(Pieces& pieces, SplitGraph& graph, const PieceFates& fates)
      : pieces_(pieces), graph_(graph), fates_(fates) {}

  void set_cutoff(uint64_t bytes) {
    const std::span<const Piece> pieces = pieces_.all();
    std::array<BytesByPriority, kParallelParts> wanted{};
    run_on_parts(graph_.nodes.size(), [&](size_t part, size_t first, size_t end) {
      rank_nodes(first, end, wanted[part]);
    });
    run_on_parts(pieces.size(), [&](size_t part, size_t first, size_t end) {
      for (size_t id = first; id < end; ++id) {
        if (pieces[id].count == 1) of_piece_[id] = rank_if_lone(pieces[id], wanted[part]);
      }
    });
    for (cutoff_ = kPriorities - 1; cutoff_ > 0; --cutoff_) {
      uint64_t here = 0;
      for (const BytesByPriority& part : wanted) here += part[cutoff_];
      if (here > bytes) {
        share_at_cutoff_ = static_cast<uint32_t>((__uint128_t{bytes} << 32) / here);
        return;
      }
      bytes -= here;
    }
  }

  /// The nodes' counts start as the totals, and lose what is withheld of them and above them.
  LargeVector<Piece> withhold(std::span<const bool> is_hot, std::span<const uint64_t> totals) {
    LargeVector<SplitNode>& nodes = graph_.nodes;
    LargeVector<Piece> withheld;
    for (PieceId id = 0; id < pieces_.all().size(); ++id) {
      const Piece& piece = pieces_.all()[id];
      if (!is_chosen(piece, of_piece_[id])) continue;
      withheld.push_back(piece);
      pieces_.clear_count(id);
    }
    visit_with_look_ahead(
        withheld,
        [&](const Piece& piece) {
          for (const uint32_t node : graph_.nodes_in(piece)) load_early(&nodes[node]);
        },
        [&](const Piece& piece) {
          for (const uint32_t node : graph_.nodes_in(piece)) nodes[node].piece.count -= piece.count;
        });
    visit_with_look_ahead(
        std::span(nodes).subspan(1),
        [&](const SplitNode& node) {
          for (const uint32_t part : node.parts) load_early(&nodes[part]);
        },
        [&](SplitNode& node) {
          const size_t index = &node - nodes.begin();
          if (node.piece.count != 0 && is_chosen(node.piece, of_node_[index])) {
            withheld.push_back(node.piece);
            node.piece.count = 0;
          }
          const uint64_t lost = is_hot[index] ? 0 : totals[index] - node.piece.count;
          for (const uint32_t part : node.parts) nodes[part].piece.count -= lost;
        });
    nodes[0] = {};
    return withheld;
  }

 private:
  Priority rank(const Piece& piece, BytesByPriority& wanted) const {
    const PieceLoad load{1, piece.length, piece.count > 1 ? piece.length : 0};
    const Priority priority = priority_of(piece.count);
    wanted[priority] += load.held_bytes() + load.selection_bytes(graph_.min_length);
    return priority;
  }

  void rank_nodes(size_t first, size_t end, BytesByPriority& wanted) {
    visit_with_look_ahead(
        std::span(graph_.nodes).subspan(first, end - first),
        [&](const SplitNode& node) { fates_.prefetch(node.piece); },
        [&](const SplitNode& node) {
          if (node.piece.count == 0 || !fates_.can_recur(node.piece)) return;
          of_node_[&node - graph_.nodes.begin()] = rank(node.piece, wanted);
        });
  }

  /// A piece that occurs only once has no node, unless it is also a part of another.
  Priority rank_if_lone(const Piece& piece, BytesByPriority& wanted) const {
    if (piece.length < graph_.min_length || !fates_.can_recur(piece)) return 0;
    const std::span<const uint32_t> nodes = graph_.nodes_in(piece);
    // Looking at the other nodes first spares most cache misses.
    const bool is_lone = std::ranges::any_of(nodes.subspan(1), std::identity()) ||
                         graph_.nodes[nodes[0]].piece.length != piece.length;
    return is_lone ? rank(piece, wanted) : 0;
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
  const PieceFates& fates_;
  LargeVector<Priority> of_node_{graph_.nodes.size()};
  LargeVector<Priority> of_piece_{pieces_.all().size()};
  Priority cutoff_ = 0;
  /// The share of the sequences at the cutoff that is withheld, out of 2^32.
  uint32_t share_at_cutoff_ = 0;
};

}  // namespace

LargeVector<Piece> withhold_frequent(Pieces& pieces, SplitGraph& graph,
                                     std::span<const bool> is_hot, std::span<const uint64_t> totals,
                                     uint64_t bytes, const PieceFates& fates) {
  Withholder withholder(pieces, graph, fates);
  withholder.set_cutoff(bytes);
  return withholder.withhold(is_hot, totals);
}

}  // namespace refprof
