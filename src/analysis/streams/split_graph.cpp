// Builds the graph one length at a time, longest first. Each occurrence of a sequence files a
// request for a node. Equal requests get one node, which files the requests for its two parts.
#include "analysis/streams/split_graph.h"

#include "analysis/streams/repeat_filter.h"
#include "base/error.h"
#include "base/parallel.h"

namespace refprof {

namespace {

/// Requests are sorted by kind in blocks of this many, so that the loops over them rarely branch.
constexpr size_t kBlockRequests = 2048;
constexpr uint64_t kFirstOccurrence = uint64_t{1} << 32;
constexpr uint32_t kRepeatedPiece = 1U << 31;
constexpr uint32_t kOnce = 0;

/// An occurrence of a sequence that waits for its node.
struct Request {
  /// Its fingerprint; later an index into Numbering::numbers, plus kFirstOccurrence if it is that.
  uint64_t key;
  uint32_t start;
  /// Who asks: kRepeatedPiece plus the id of a piece that repeats; or twice the parent node plus
  /// the side (0 or 1); or else kOnce, for a single occurrence that lies in no node.
  uint32_t asker;
};

/// The nodes of one length in one shard.
struct Numbering {
  /// For each sequence that may repeat, its node's number from 1, or 0 if it gets none. The first
  /// entry serves all other sequences.
  LargeVector<uint32_t> numbers{1};
  uint32_t count = 0;
  /// What makes a number an index into the graph.
  uint32_t nodes_before = 0;
};

template <typename Visit>
void for_each_block(std::span<Request> requests, Visit visit) {
  for (size_t at = 0; at < requests.size(); at += kBlockRequests) {
    visit(requests.subspan(at, std::min(kBlockRequests, requests.size() - at)));
  }
}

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
      ByShard<Numbering> numberings;
      run_in_parallel(kShards,
                      [&](size_t shard) { numberings[shard] = number_nodes(length, shard); });
      for (Numbering& numbering : numberings) {
        numbering.nodes_before = static_cast<uint32_t>(graph_.nodes.size() - 1);
        graph_.nodes.extend(numbering.count);
      }
      if (graph_.nodes.size() >= kRepeatedPiece / 2) {
        fail("the run has more than 2^30 distinct sequences that repeat, which is the limit");
      }
      run_in_parallel(kShards, [&](size_t shard) { make_nodes(length, shard, numberings[shard]); });
    }
    return std::move(graph_);
  }

 private:
  /// Lists that different threads extend must not share a cache line.
  struct alignas(64) RequestList : LargeVector<Request> {};

  void request(size_t asking_shard, const Piece& part, uint32_t asker) {
    if (part.length < min_length_) return;
    const uint64_t print = fingerprint(pieces_.elements_of(part));
    Request* const added = requests_[part.length][print % kShards][asking_shard].extend(1);
    *added = {print, part.start, asker};
    // There are more lists than the host's own prefetcher follows.
    __builtin_prefetch(added + 8);
  }

  void request_pieces(size_t shard) {
    const size_t count = pieces_.all().size();
    for (size_t id = count * shard / kShards; id < count * (shard + 1) / kShards; ++id) {
      const Piece& piece = pieces_.all()[id];
      pieces_.load_later_elements(piece);
      request(shard, piece, piece.count == 1 ? kOnce : kRepeatedPiece | static_cast<PieceId>(id));
    }
  }

  /// Replaces the requests' fingerprints. Most never reach the index, which is slow.
  Numbering number_nodes(uint32_t length, size_t shard) {
    ByShard<RequestList>& lists = requests_[length][shard];
    size_t request_count = 0;
    for (const RequestList& list : lists) request_count += list.size();
    RepeatFilter filter(request_count);
    size_t expected_keys = 0;
    for (const RequestList& list : lists) {
      visit_with_look_ahead(
          std::span(list),
          [&](const Request& it) {
            load_far_after(&it);
            filter.prefetch(it.key);
          },
          [&](const Request& it) {
            expected_keys += 2 * size_t{filter.add(it.key)} + size_t{it.asker != kOnce};
          });
    }
    FingerprintIndex index(std::min(expected_keys, request_count));
    Numbering numbering;
    for (RequestList& list : lists) {
      for_each_block(
          list, [&](std::span<Request> block) { number_block(block, filter, index, numbering); });
    }
    return numbering;
  }

  static void number_block(std::span<Request> block, const RepeatFilter& filter,
                           FingerprintIndex& index, Numbering& numbering) {
    std::array<Request*, kBlockRequests> storage;
    size_t count = 0;
    visit_with_look_ahead(
        block,
        [&](const Request& it) {
          load_far_after(&it);
          filter.prefetch(it.key);
        },
        [&](Request& it) {
          const uint64_t may_need_node =
              uint64_t{filter.may_repeat(it.key)} | uint64_t{it.asker != kOnce};
          it.key = kFirstOccurrence ^ ((it.key ^ kFirstOccurrence) & -may_need_node);
          storage[count] = &it;
          count += may_need_node;
        });
    const std::span candidates(storage.data(), count);
    LargeVector<uint32_t>& numbers = numbering.numbers;
    visit_with_look_ahead(
        candidates, [&](const Request* it) { index.prefetch(it->key); },
        [&](Request* it) {
          const auto unused = static_cast<uint32_t>(numbers.size());
          it->key = index.find_or_add(it->key, unused);
          if (it->key != unused) return;
          numbers.extend(1);
          it->key |= kFirstOccurrence;
        });
    uint32_t highest = numbering.count;
    for (const Request* it : candidates) {
      uint32_t& number = numbers[it->key % kFirstOccurrence];
      const uint32_t is_due = uint32_t{number == 0} &
                              (uint32_t{it->key < kFirstOccurrence} | uint32_t{it->asker != kOnce});
      highest += is_due;
      number |= highest & -is_due;
    }
    numbering.count = highest;
  }

  /// An occurrence and its node, which is 0 if it has none.
  struct Answer {
    uint32_t start;
    uint32_t asker;
    uint32_t node;
  };

  void make_nodes(uint32_t length, size_t shard, const Numbering& numbering) {
    std::vector<Answer> with_nodes(kBlockRequests);
    std::vector<Answer> firsts(kBlockRequests);
    for (RequestList& list : requests_[length][shard]) {
      for_each_block(list, [&](std::span<const Request> block) {
        Answer* with_nodes_end = with_nodes.data();
        Answer* firsts_end = firsts.data();
        for (const Request& asked : block) {
          load_far_after(&asked);
          const uint32_t number = numbering.numbers[asked.key % kFirstOccurrence];
          const uint32_t has_node = number != 0;
          const Answer answer{asked.start, asked.asker,
                              (numbering.nodes_before + number) & -has_node};
          *with_nodes_end = answer;
          *firsts_end = answer;
          with_nodes_end += has_node;
          firsts_end += asked.key / kFirstOccurrence;
        }
        link_all(length, {with_nodes.data(), with_nodes_end});
        if (length > min_length_) split_all(length, shard, {firsts.data(), firsts_end});
      });
      list = {};
    }
  }

  /// The place that is to hold the index of the answer's node.
  uint32_t* link_of(const Answer& answer) {
    const bool is_outermost = (answer.asker == kOnce) | (answer.asker >= kRepeatedPiece);
    const std::array links{
        &graph_.nodes[is_outermost ? 0 : answer.asker / 2].parts[answer.asker % 2],
        &graph_.outermost[answer.start / min_length_]};
    return links[is_outermost];
  }

  void link_all(uint32_t length, std::span<const Answer> answers) {
    visit_with_look_ahead(
        answers,
        [&](const Answer& it) {
          load_early(&graph_.nodes[it.node]);
          load_early(link_of(it));
        },
        [&](const Answer& it) {
          *link_of(it) = it.node;
          Piece& piece = graph_.nodes[it.node].piece;
          piece.start |= it.start & -uint32_t{piece.length == 0};
          piece.length = length;
          piece.count += it.asker >= kRepeatedPiece ? pieces_.all()[it.asker - kRepeatedPiece].count
                                                    : uint64_t{it.asker == kOnce};
        });
  }

  void split_all(uint32_t length, size_t shard, std::span<const Answer> answers) {
    visit_with_look_ahead(
        answers,
        [&](const Answer& it) {
          const std::span<const Element> elements = pieces_.elements_of({0, it.start, length});
          load_early(&elements.front());
          load_early(&elements[length / 2]);
          load_early(&elements.back());
        },
        [&](const Answer& it) {
          split(shard, {0, it.start, length}, it.node);
        });
  }

  /// `node` is 0 if the whole has none, and then its parts are asked for by kOnce.
  void split(size_t shard, const Piece& whole, uint32_t node) {
    const uint32_t length = whole.length;
    const uint32_t cut = ranks_.lowest(pieces_.elements_of(whole).data(), std::max(1U, length / 4),
                                       std::min(length - 1, (3 * length + 3) / 4));
    request(shard, {0, whole.start, cut}, 2 * node);
    request(shard, {0, whole.start + cut, length - cut}, 2 * node + uint32_t{node != 0});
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
