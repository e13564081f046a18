// Sorts a run's objects into sites, whose objects are likely to have one type: a global variable,
// or a chain of calls from the user's line down to the allocator. One line can have several sites.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "program/objects/namer.h"

namespace refprof {

enum SiteId : uint32_t {};

class SiteTable {
 public:
  struct Entry {
    OriginId origin{};
    /// Of the context that allocated most; empty unless it is on the heap.
    std::vector<PcId> calls;
    /// The bytes before the object in each block, such as the count that `new[]` stores there.
    /// It is 0 until the type is known.
    uint64_t header_bytes = 0;
  };

  /// A range of ids of objects outside the heap that have one site.
  struct Range {
    SiteId site{};
    ObjectId first = 0;
    uint64_t size = 0;
    /// Where the first lies in its variable, or its address if it is in none.
    uint64_t offset = 0;
  };

  /// The run has been read, and its code named.
  SiteTable(const RunFacts& facts, Namer& namer);

  /// By context.
  const std::vector<SiteId>& sites_of_contexts() const { return site_of_context_; }
  Range range_around(ObjectId object);

  const Entry& operator[](SiteId site) const { return entries_[site]; }
  Entry& operator[](SiteId site) { return entries_[site]; }
  size_t size() const { return entries_.size(); }

 private:
  const RunFacts& facts_;
  Namer& namer_;
  std::vector<Entry> entries_;
  std::vector<SiteId> site_of_context_;
  absl::flat_hash_map<OriginId, SiteId> site_of_origin_;
};

}  // namespace refprof
