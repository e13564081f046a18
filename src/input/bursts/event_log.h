// Holds a run's events other than accesses, each at its position among the stored accesses, and
// forgets the heap blocks that live in no burst.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <functional>

#include "abi/contract.h"
#include "base/large_vector.h"
#include "input/bursts/burst_reservoir.h"

namespace refprof {

/// The allocations of one call stack that were forgotten.
struct OmittedBlocks {
  uint64_t allocations = 0;
  uint64_t bytes = 0;
};

class EventLog {
 public:
  using Receiver = std::function<void(uint64_t position, const Event& event)>;

  /// Each event is added at the reservoir's position.
  explicit EventLog(const BurstReservoir& reservoir) : reservoir_(reservoir) {}

  void add(const Allocation& block);
  /// A free of an unknown block is left out. Unless the run is whole so far, so is a block that
  /// ends before the next access.
  void add(const Free& block);
  /// These are never forgotten.
  void add_lasting(const Event& event);
  /// Forgets each block that has ended and lived at no access that the reservoir still has.
  void forget_unseen() { compact_from(0); }
  /// Moves the log to a temporary file. Nothing may be added afterwards.
  void finish();
  /// Gives all that is not forgotten, in order.
  void play(bool with_registers, const Receiver& receive);

  /// Those that are not forgotten.
  uint64_t blocks() const { return blocks_; }
  uint64_t most_live_blocks() const { return most_live_blocks_; }
  /// By call stack.
  const std::vector<OmittedBlocks>& omitted() const { return omitted_; }

 private:
  /// An allocation's hints, its pool and the block that it replaces.
  using Details = std::array<uint64_t, pools::kHintNames.size() + 2>;
  struct Entry;

  Entry& append(const Entry& entry);
  Entry& entry_at(size_t word);
  /// Returns the allocation's entry, or null if the block is unknown.
  Entry* end_block(uint64_t key);
  void omit(Entry& allocation);
  void compact_from(size_t word);
  void expand(const Entry& entry, bool with_registers, Allocation& block) const;

  const BurstReservoir& reservoir_;
  /// Entries of varying size. Only the first `used_words_` are in use.
  LargeVector<uint64_t> words_;
  size_t used_words_ = 0;
  /// Where the entry of each live block begins.
  absl::flat_hash_map<uint64_t, size_t> live_;
  /// Most blocks of a pause end in it. So the entries at the latest position are compacted by
  /// themselves, while they are in the cache: this is where they begin, and how much is omitted.
  uint64_t latest_position_ = 0;
  size_t first_young_word_ = 0;
  size_t omitted_young_words_ = 0;
  uint64_t blocks_ = 0;
  uint64_t most_live_blocks_ = 0;
  std::vector<Event> lasting_;
  /// For each call stack, those of its first allocation. An entry holds only the words that differ.
  std::vector<std::optional<Details>> usual_details_;
  std::vector<OmittedBlocks> omitted_;

  std::optional<File> file_;
  /// The sizes of the file's pieces, each of which holds whole entries.
  std::vector<size_t> piece_words_;
};

}  // namespace refprof
