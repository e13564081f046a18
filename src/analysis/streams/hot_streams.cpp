// Selects the streams, and sets sequences aside for shedding. The flow graph is in flow.cpp.
#include "analysis/streams/hot_streams.h"

#include "analysis/streams/withholding.h"
#include "base/error.h"
#include "base/parallel.h"

namespace refprof {

namespace {

constexpr uint32_t kNoStream = UINT32_MAX;

}  // namespace

HotStreams::HotStreams(Pieces pieces, const Ranks& ranks, const StreamOptions& options,
                       HeatTotals shed, const std::function<void(const Pieces&)>& meanwhile)
    : pieces_(std::move(pieces)) {
  pieces_.seal();
  graph_ = build_split_graph(pieces_, ranks, options);
  run_in_parallel({[&] { select(options, std::move(shed)); }, [&] { meanwhile(pieces_); }});
}

void HotStreams::select(const StreamOptions& options, HeatTotals shed) {
  for (const Piece& piece : pieces_.all()) shed.references += heat_of(piece);
  threshold_ = select_streams(graph_, options, shed);
  for (const SplitNode& node : graph_.nodes) {
    const bool hot = is_hot(node.piece, threshold_);
    is_hot_.push_back(hot);
    if (hot) streams_.push_back(node.piece);
  }
}

void HotStreams::withhold(uint64_t bytes, const PieceFates& fates) {
  REFPROF_ASSERT(totals_.empty());
  for (const SplitNode& node : graph_.nodes) totals_.push_back(node.piece.count);
  withheld_ = withhold_frequent(pieces_, graph_, is_hot_, totals_, bytes, fates);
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
  LargeVector<uint64_t> prints(withheld_.size());
  const auto load_elements = [&](const Piece& piece) {
    load_early(&pieces_.elements_of(piece).front());
    load_early(&pieces_.elements_of(piece).back());
  };
  const auto print_of = [&](const Piece& piece) -> uint64_t& {
    return prints[&piece - withheld_.begin()];
  };
  run_on_parts(withheld_.size(), [&](size_t /*part*/, size_t first, size_t end) {
    visit_with_look_ahead(std::span(withheld_).subspan(first, end - first), load_elements,
                          [&](const Piece& piece) {
                            print_of(piece) = local_fingerprint(pieces_.elements_of(piece));
                          });
  });
  Pieces kept(withheld_.size());
  visit_with_look_ahead(
      withheld_,
      [&](const Piece& piece) {
        load_elements(piece);
        kept.prefetch(print_of(piece));
      },
      [&](const Piece& piece) {
        kept.add_count(kept.intern(pieces_.elements_of(piece), print_of(piece)), piece.count);
      });
  return kept;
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
