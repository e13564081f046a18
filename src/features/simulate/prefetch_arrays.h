// The memory of the stream prefetcher: the addresses that earlier streams had.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "base/numbers.h"
#include "program/objects/reference.h"

namespace refprof {

struct ArrayOptions {
  /// For one instruction and address.
  uint32_t per_start = 16;
  uint32_t total = 1 << 20;
  uint32_t counter_bits = 2;
  /// A stream is given up after this many references without a unique match.
  uint32_t match_limit = 8;
};

/// The addresses that one stream had, starting with that of its first reference.
class PrefetchArray {
 public:
  void assign(std::span<const uint64_t> addresses, uint64_t next) {
    addresses_.assign(addresses.begin(), addresses.end());
    sketch_ = sketch_of(addresses);
    confidence = 1;
    next_ = next;
    expects_next_ = true;
  }
  /// Notes the address at which the next stream started.
  void set_next(uint64_t next) { expects_next_ = std::exchange(next_, next) == next; }
  /// That address, unless it was another one the time before.
  std::optional<uint64_t> next() const {
    return expects_next_ ? std::optional(next_) : std::nullopt;
  }

  std::span<const uint64_t> addresses() const { return addresses_; }
  bool has_at(size_t position, uint64_t address) const {
    if (position < kSketched && (sketch_ >> 8 * position & 0xff) != byte_of(address)) return false;
    return position < addresses_.size() && addresses_[position] == address;
  }
  bool equals(std::span<const uint64_t> addresses, uint64_t sketch) const {
    return sketch == sketch_ && std::ranges::equal(addresses, addresses_);
  }

  /// A byte for each of the first addresses. It tells most arrays apart without reading them.
  static uint64_t sketch_of(std::span<const uint64_t> addresses) {
    uint64_t sketch = 0;
    for (size_t position = 0; position < std::min(addresses.size(), kSketched); ++position) {
      sketch |= byte_of(addresses[position]) << 8 * position;
    }
    return sketch;
  }

  /// A saturating counter. Only an array above 0 is prefetched from.
  uint8_t confidence = 0;

 private:
  static constexpr size_t kSketched = 8;

  static uint64_t byte_of(uint64_t address) { return address * kGoldenRatio >> 56; }

  bool expects_next_ = false;
  uint64_t next_ = 0;
  uint64_t sketch_ = 0;
  std::vector<uint64_t> addresses_;
};

/// The table of prefetch arrays, by the instruction and address at which their streams start.
class PrefetchArrays {
 public:
  struct Start {
    /// Each keeps its index for as long as the start is in the table.
    std::vector<PrefetchArray> arrays;
    /// It was recorded to again since the search for a start to give up last passed it.
    bool recent = false;
  };

  explicit PrefetchArrays(const ArrayOptions& options) : options_(options) {}

  /// Null if it has no arrays. The pointer holds until the next `record`.
  Start* find(PcId pc, uint64_t address) {
    const auto start = starts_.find({pc, address});
    return start == starts_.end() ? nullptr : &start->second;
  }

  /// Learns from a stream that has ended, whose start is `start`, and which `next` followed. The
  /// arrays with the indices `predicted` lose confidence if they differ from it. The array that
  /// equals it gains confidence; if there is none, it goes into a new array, or the least confident
  /// of a start that is full.
  void record(Start* start, PcId first_pc, std::span<const uint64_t> addresses, uint64_t next,
              std::span<const uint32_t> predicted);

  /// The most that it held. The bytes are 8 for each address and 16 for an array's PC, counter and
  /// next address.
  size_t peak_count() const { return peak_count_; }
  uint64_t peak_bytes() const { return 8 * peak_words_; }

 private:
  using Key = std::pair<PcId, uint64_t>;

  void give_up_stale_start();

  ArrayOptions options_;
  absl::flat_hash_map<Key, Start> starts_;
  /// The starts, in the order in which they are offered up when the table is full.
  std::deque<Key> queue_;
  size_t count_ = 0;
  size_t peak_count_ = 0;
  uint64_t words_ = 0;
  uint64_t peak_words_ = 0;
};

}  // namespace refprof
