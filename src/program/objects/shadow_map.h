// Maps each aligned 8 bytes of the address space to a number, at first 0. A look-up is three loads
// and no branch that depends on the data, so the cache misses of many look-ups overlap.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "base/large_vector.h"

namespace refprof {

/// A radix tree of spans of 16 MiB, their pages, and the pages' granules. An entry is the value of
/// all its addresses, or else kTable plus the place of a table of the next level.
class ShadowMap {
 public:
  /// Addresses below this are indexed directly. Linux places all of a program there; traces of
  /// other tools may have higher ones, which go through a hash table.
  static constexpr uint64_t kNearLimit = uint64_t{1} << 47;
  /// Values are below this.
  static constexpr uint32_t kTable = 1U << 31;
  static constexpr int kSpanBits = 24;
  static constexpr int kPageBits = 12;
  static constexpr int kGranuleBits = 3;
  static constexpr uint32_t kPages = 1 << (kSpanBits - kPageBits);
  /// Places of tables are counted in units of this many entries.
  static constexpr uint32_t kGranules = 1 << (kPageBits - kGranuleBits);

  /// Looks up addresses below kNearLimit. It is valid until the next `fill`.
  struct Near {
    const uint32_t* spans;
    const uint32_t* tables;

    const uint32_t& find(uint64_t address) const {
      return find_in(spans[address >> kSpanBits], address);
    }
    /// It is faster if few addresses need the last level. It counts those that do.
    uint32_t find_with_branches(uint64_t address, size_t& in_granules) const {
      uint32_t entry = spans[address >> kSpanBits];
      if (entry < kTable) return entry;
      entry = tables[start_of(entry) + (address >> kPageBits) % kPages];
      if (entry < kTable) return entry;
      ++in_granules;
      return tables[start_of(entry) + (address >> kGranuleBits) % kGranules];
    }
    const uint32_t& find_in(const uint32_t& span, uint64_t address) const {
      return child(child(span, (address >> kPageBits) % kPages),
                   (address >> kGranuleBits) % kGranules);
    }
    /// An entry that is no table stands for all its children.
    const uint32_t& child(const uint32_t& entry, uint64_t index) const {
      constexpr uint64_t kUnitBytes = kGranules * sizeof(uint32_t);
      const uintptr_t in_table = reinterpret_cast<uintptr_t>(tables) - kTable * kUnitBytes +
                                 (uint64_t{entry} * kGranules + index) * sizeof(uint32_t);
      const uint32_t* chosen = &entry;
      // A compiler would make a branch of this.
      asm("test %1, %1; cmovs %2, %0" : "+r"(chosen) : "r"(entry), "r"(in_table) : "cc");
      return *chosen;
    }
  };
  Near near() const { return {near_spans_.as<uint32_t>(), tables_.begin()}; }

  uint32_t find(uint64_t address) const {
    if (address >= kNearLimit) [[unlikely]]
      return find_far(address);
    return near().find(address);
  }

  /// Sets the addresses from `first` to `last`, both included.
  void fill(uint64_t first, uint64_t last, uint32_t value);

  size_t table_entries() const { return tables_.size(); }
  size_t memory_bytes() const { return tables_.memory_bytes(); }

 private:
  static uint64_t start_of(uint32_t table) { return uint64_t{table - kTable} * kGranules; }

  uint32_t find_far(uint64_t address) const;
  /// These take an entry and a range within it, and return the entry that replaces it.
  uint32_t fill_span(uint32_t span, uint64_t first, uint64_t last, uint32_t value);
  uint32_t fill_page(uint32_t page, uint64_t first, uint64_t last, uint32_t value);
  /// Returns a table whose entries all have the value.
  uint32_t add_table(std::vector<uint32_t>& unused, uint32_t entries, uint32_t value);

  /// Only the few pages of it that are written take memory.
  PageMapping near_spans_ = PageMapping::sparse((kNearLimit >> kSpanBits) * sizeof(uint32_t));
  absl::flat_hash_map<uint64_t, uint32_t> far_spans_;
  LargeVector<uint32_t> tables_;
  std::vector<uint32_t> unused_span_tables_;
  std::vector<uint32_t> unused_page_tables_;
};

}  // namespace refprof
