// Builds the graph one length at a time, longest first. Each occurrence of a sequence files a
// request for a node. Equal requests get one node, which files the requests for its two parts.
#include "analysis/streams/split_graph.h"

#include "base/error.h"
#include "base/parallel.h"

namespace refprof {

namespace {

constexpr size_t kLookAhead = 16;
constexpr uint32_t kRepeatedPiece = 1U << 31;
constexpr uint32_t kOnce = 0;

/// An occurrence of a sequence that waits for its node.
struct Request {
  /// Its fingerprint; later its node's number within the shard, from 1, or 0 if it gets none.
  uint64_t key;
  uint32_t start;
  /// Who asks: kRepeatedPiece plus the id of a piece that repeats; or twice the parent node plus
  /// the side (0 or 1); or else kOnce, for a single occurrence that lies in no node.
  uint32_t asker;
};

/// Equal sequences fall into one shard, so shards are worked on in parallel. Their number is fixed,
/// so that the graph does not depend on the machine.
constexpr size_t kShards = 4;
template <typename T>
using ByShard = std::array<T, kShards>;

class SplitGraphBuilder {
 public:
  SplitGraphBuilder(const Pieces& pieces, const Ranks& ranks, const StreamOptions& options)
      : pieces_(pieces),
        ranks_(ranks),
        min_length_(options.min_length),
        requests_(options.max_length + 1),
        graph_{LargeVector<SplitNode>(1),
               LargeVector<uint32_t>(pieces.load().elements / min_length_ + 1), min_length_} {}

  SplitGraph build() {
    run_in_parallel(kShards, [&](size_t shard) { request_pieces(shard); });
    // One length at a time keeps the indexes small.
    for (auto length = static_cast<uint32_t>(requests_.size()); length-- > min_length_;) {
      ByShard<uint32_t> counts{};
      run_in_parallel(kShards, [&](size_t shard) { counts[shard] = number_nodes(length, shard); });
      ByShard<uint32_t> nodes_before{};
      for (size_t shard = 0; shard < kShards; ++shard) {
        nodes_before[shard] = static_cast<uint32_t>(graph_.nodes.size() - 1);
        graph_.nodes.extend(counts[shard]);
      }
      if (graph_.nodes.size() >= kRepeatedPiece / 2) {
        fail("the run has more than 2^30 distinct sequences that repeat, which is the limit");
      }
      run_in_parallel(kShards,
                      [&](size_t shard) { make_nodes(length, shard, nodes_before[shard]); });
    }
    return std::move(graph_);
  }

 private:
  /// Lists that different threads extend must not share a cache line.
  struct alignas(64) RequestList : LargeVector<Request> {};

  void request(size_t asking_shard, const Piece& part, uint32_t asker) {
    if (part.length < min_length_) return;
    const uint64_t print = fingerprint(pieces_.elements_of(part));
    requests_[part.length][print % kShards][asking_shard].push_back({print, part.start, asker});
  }

  void request_pieces(size_t shard) {
    const size_t count = pieces_.all().size();
    for (size_t id = count * shard / kShards; id < count * (shard + 1) / kShards; ++id) {
      const Piece& piece = pieces_.all()[id];
      request(shard, piece, piece.count == 1 ? kOnce : kRepeatedPiece | static_cast<PieceId>(id));
    }
  }

  /// Replaces the requests' fingerprints by numbers, and returns the highest.
  uint32_t number_nodes(uint32_t length, size_t shard) {
    ByShard<RequestList>& lists = requests_[length][shard];
    size_t request_count = 0;
    for (const RequestList& list : lists) request_count += list.size();
    FingerprintIndex first_requests(request_count);
    uint32_t count = 0;
    for (size_t side = 0; side < kShards; ++side) {
      RequestList& list = lists[side];
      for (size_t at = 0; at < list.size(); ++at) {
        if (at + kLookAhead < list.size()) first_requests.prefetch(list[at + kLookAhead].key);
        const auto own = static_cast<uint32_t>(at * kShards + side);
        const uint32_t first = first_requests.find_or_add(list[at].key, own);
        if (first == own) {
          list[at].key = list[at].asker == kOnce ? 0 : ++count;
        } else {
          uint64_t& number = lists[first % kShards][first / kShards].key;
          if (number == 0) number = ++count;
          list[at].key = number;
        }
      }
    }
    return count;
  }

  void make_nodes(uint32_t length, size_t shard, uint32_t nodes_before) {
    for (RequestList& list : requests_[length][shard]) {
      for (size_t at = 0; at < list.size(); ++at) {
        if (at + kLookAhead < list.size()) prefetch(list[at + kLookAhead], length, nodes_before);
        const Request& asked = list[at];
        const Piece whole{0, asked.start, length};
        if (asked.key == 0) {
          split(shard, whole, 0);
          continue;
        }
        const auto node = static_cast<uint32_t>(nodes_before + asked.key);
        Piece& piece = graph_.nodes[node].piece;
        if (piece.length == 0) split(shard, piece = whole, node);
        if (asked.asker == kOnce || asked.asker >= kRepeatedPiece) {
          graph_.outermost[asked.start / min_length_] = node;
          piece.count +=
              asked.asker == kOnce ? 1 : pieces_.all()[asked.asker - kRepeatedPiece].count;
        } else {
          graph_.nodes[asked.asker / 2].parts[asked.asker % 2] = node;
        }
      }
      list = {};
    }
  }

  /// GCC removes a call that only prefetches, unless it is inlined first.
  [[gnu::always_inline]] void prefetch(const Request& asked, uint32_t length,
                                       uint32_t nodes_before) const {
    __builtin_prefetch(&graph_.nodes[nodes_before + asked.key]);
    __builtin_prefetch(&graph_.outermost[asked.key == 0 ? 0 : asked.start / min_length_]);
    __builtin_prefetch(&graph_.nodes[asked.asker >= kRepeatedPiece ? 0 : asked.asker / 2].parts);
    if (length == min_length_) return;
    const std::span<const Element> elements = pieces_.elements_of({0, asked.start, length});
    __builtin_prefetch(&elements.front());
    __builtin_prefetch(&elements[length / 2]);
    __builtin_prefetch(&elements.back());
  }

  /// `node` is 0 if the whole has none.
  void split(size_t shard, const Piece& whole, uint32_t node) {
    const uint32_t length = whole.length;
    if (length == min_length_) return;
    const uint32_t cut = ranks_.lowest(pieces_.elements_of(whole).data(), std::max(1U, length / 4),
                                       std::min(length - 1, (3 * length + 3) / 4));
    request(shard, {0, whole.start, cut}, node == 0 ? kOnce : 2 * node);
    request(shard, {0, whole.start + cut, length - cut}, node == 0 ? kOnce : 2 * node + 1);
  }

  const Pieces& pieces_;
  const Ranks& ranks_;
  uint32_t min_length_;
  /// By length, by the shard that answers, and by the shard that asks.
  std::vector<ByShard<ByShard<RequestList>>> requests_;
  SplitGraph graph_;
};

}  // namespace

SplitGraph build_split_graph(const Pieces& pieces, const Ranks& ranks,
                             const StreamOptions& options) {
  return SplitGraphBuilder(pieces, ranks, options).build();
}

}  // namespace refprof
