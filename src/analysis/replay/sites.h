#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "program/objects/namer.h"

namespace refprof {

using SiteId = uint32_t;

/// Sorts a run's objects into sites, whose objects are likely to have one type: a global variable,
/// or a chain of calls from the user's line down to the allocator. One line can have several.
class SiteTable {
 public:
  struct Entry {
    uint32_t origin = 0;
    /// Of the context that allocated most; empty unless it is on the heap.
    std::vector<PcId> calls;
    /// What precedes the object in each block, such as the count of `new[]`, once that is known.
    uint64_t header_bytes = 0;
  };

  /// A range of ids of objects outside the heap that have one site.
  struct Range {
    SiteId site = 0;
    ObjectId first = 0;
    uint64_t size = 0;
    /// Of the first, in its variable; or else its address.
    uint64_t offset = 0;
  };

  /// Both are of a finished pass. Later passes over the same trace give the same ids.
  SiteTable(const RunFacts& facts, Namer& namer);

  uint32_t context_of_block(ObjectId object) const { return facts_.objects.context_of(object); }
  SiteId site_of_block(ObjectId object) const { return site_of_context_[context_of_block(object)]; }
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
  absl::flat_hash_map<uint32_t, SiteId> site_of_origin_;
};

}  // namespace refprof
