// The hash table in which SEQUITUR finds an earlier occurrence of two adjacent symbols. It uses
// open addressing over buckets of one cache line. An entry is a node and a byte of its hash, and
// stays in its slot until the table grows.
#pragma once

#include <emmintrin.h>

#include <array>
#include <bit>
#include <cstdint>

#include "analysis/grammar/node_arena.h"
#include "base/numbers.h"

namespace refprof {

/// Two adjacent symbols.
struct Digram {
  GrammarSymbol left;
  GrammarSymbol right;

  bool operator==(const Digram&) const = default;
};

inline Digram digram_at(const NodeArena& nodes, NodeIndex first) {
  return {nodes[first].symbol, nodes[nodes[first].next].symbol};
}

class DigramTable {
 public:
  /// Makes room for a few calls of `insert`.
  void reserve(NodeArena& nodes) {
    if (size_ > (bucket_mask_ + size_t{1}) * kMaxMeanLoad) [[unlikely]]
      grow(nodes);
  }

  /// A node where `digram` begins, other than `excluded`; 0 if there is none.
  NodeIndex find(const NodeArena& nodes, Digram digram, NodeIndex excluded) const {
    const Hash hash = hash_of(digram);
    uint32_t at = hash.home;
    do {
      const Bucket& bucket = buckets()[at];
      for (uint32_t lanes = bucket.lanes_with(hash.tag); lanes != 0; lanes &= lanes - 1) {
        const NodeIndex node = bucket.nodes[std::countr_zero(lanes)];
        if (digram_at(nodes, node) == digram && node != excluded) return node;
      }
      if (bucket.passed_count == 0) break;
      at = after(at);
    } while (at != hash.home);
    return 0;
  }

  /// Enters the digram that begins at `first`, without looking for an equal one.
  void insert(NodeArena& nodes, NodeIndex first) {
    const Hash hash = hash_of(digram_at(nodes, first));
    uint32_t at = hash.home;
    uint32_t free_lanes = 0;
    while ((free_lanes = buckets()[at].lanes_with(Tag::kFree)) == 0) {
      ++buckets()[at].passed_count;
      at = after(at);
    }
    const uint32_t lane = std::countr_zero(free_lanes);
    buckets()[at].tags[lane] = hash.tag;
    buckets()[at].nodes[lane] = first;
    nodes[first].slot = at * kSlotsPerBucket + lane;
    ++size_;
  }

  /// Removes the digram that begins at `first`, which must be as it was when inserted.
  void erase(NodeArena& nodes, NodeIndex first) {
    const uint32_t slot = nodes[first].slot;
    const uint32_t holder = slot / kSlotsPerBucket;
    for (uint32_t at = hash_of(digram_at(nodes, first)).home; at != holder; at = after(at)) {
      --buckets()[at].passed_count;
    }
    buckets()[holder].tags[slot % kSlotsPerBucket] = Tag::kFree;
    nodes[first].slot = Node::kUnindexed;
    --size_;
  }

  [[gnu::always_inline]] void prefetch(Digram digram) const {
    __builtin_prefetch(&buckets()[hash_of(digram).home]);
  }

  /// Prefetches the node that `find` will probably visit. Call it a while after `prefetch`.
  [[gnu::always_inline]] void prefetch_node(const NodeArena& nodes, Digram digram) const {
    const Hash hash = hash_of(digram);
    const Bucket& bucket = buckets()[hash.home];
    // With no likely node this takes the last lane, which is cheaper than a branch.
    const uint32_t lanes = bucket.lanes_with(hash.tag) | 1U << (kLanes - 1);
    __builtin_prefetch(&nodes[bucket.nodes[std::countr_zero(lanes)]]);
  }

  size_t memory_bytes() const { return pages_.bytes(); }

 private:
  static constexpr uint32_t kLanes = 12;
  /// The lanes rounded up to a power of two, so that a slot splits cheaply.
  static constexpr uint32_t kSlotsPerBucket = 16;
  static constexpr uint32_t kMaxMeanLoad = 7;

  /// Not a character type, whose stores the compiler would have to assume to alias everything.
  enum class Tag : uint8_t { kFree = 0 };

  struct alignas(64) Bucket {
    std::array<Tag, kLanes> tags;
    /// How many entries lie in later buckets because this one was full.
    uint32_t passed_count;
    std::array<NodeIndex, kLanes> nodes;

    uint32_t lanes_with(Tag tag) const {
      const __m128i header = _mm_load_si128(reinterpret_cast<const __m128i*>(this));
      const __m128i equal = _mm_cmpeq_epi8(header, _mm_set1_epi8(static_cast<char>(tag)));
      return _mm_movemask_epi8(equal) & ((1U << kLanes) - 1);
    }
  };

  struct Hash {
    uint32_t home;
    Tag tag;
  };

  Hash hash_of(Digram digram) const {
    const auto product = __uint128_t{std::bit_cast<uint64_t>(digram)} * kGoldenRatio;
    const auto mixed = static_cast<uint64_t>(product ^ product >> 64);
    const auto byte = static_cast<uint8_t>(mixed >> 56);
    return {static_cast<uint32_t>(mixed >> 24) & bucket_mask_,
            static_cast<Tag>(byte + (byte == 0))};
  }

  Bucket* buckets() const { return pages_.as<Bucket>(); }
  uint32_t after(uint32_t bucket) const { return (bucket + 1) & bucket_mask_; }
  [[gnu::noinline]] void grow(NodeArena& nodes) {
    // Refilling from the nodes lets the old table go before the new one is touched.
    const size_t old_bytes = std::exchange(pages_, {}).bytes();
    resize_grammar_table(pages_, 2 * old_bytes);
    bucket_mask_ = 2 * bucket_mask_ + 1;
    size_ = 0;
    constexpr uint32_t kPrefetchDistance = 32;
    for (NodeIndex node = 0; node < nodes.extent(); ++node) {
      const NodeIndex ahead = node + kPrefetchDistance;
      if (ahead + kPrefetchDistance < nodes.extent()) {
        __builtin_prefetch(&nodes[nodes[ahead + kPrefetchDistance].next]);
        prefetch(digram_at(nodes, ahead));
      }
      if (nodes[node].is_indexed()) insert(nodes, node);
    }
  }

  PageMapping pages_{kSmallPageBytes};
  uint32_t bucket_mask_ = static_cast<uint32_t>(pages_.bytes() / sizeof(Bucket) - 1);
  size_t size_ = 0;
};

}  // namespace refprof
