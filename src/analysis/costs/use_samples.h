// Samples of references and misses, which tell how an instruction's cost is shared out among
// allocation sites, variables and their fields.
#pragma once

#include "analysis/profile/profile.h"
#include "program/objects/sites.h"
#include "program/types/type_finder.h"

namespace refprof {

/// What the samples show of one instruction's references to some objects.
struct SampledUse {
  OffsetUse offsets;
  /// The sum of the samples.
  Cost cost;
  /// The sizes of the objects, as in HeapEvidence.
  uint64_t least_bytes = UINT64_MAX;
  uint64_t most_bytes = 0;
  uint64_t size_step = 0;

  /// Adds all but the cost.
  void widen(const OffsetUse& more, uint64_t least, uint64_t most, uint64_t step);
  void add(const SampledUse& other) {
    widen(other.offsets, other.least_bytes, other.most_bytes, other.size_step);
    cost.add(other.cost);
  }
};

/// Each site's uses, in the order of their instructions.
using UsesBySite = std::map<SiteId, std::map<PcId, SampledUse>>;

class UseSamples {
 public:
  explicit UseSamples(const ObjectNames& objects) : objects_(objects) {}

  /// Notes the offset of a sample, and returns the number of its use. `region` holds the address.
  uint32_t add(PcId pc, uint64_t address, uint32_t size_bytes, const Region& region);
  Cost& cost_of(uint32_t use) { return uses_[use].cost; }
  UsesBySite by_site(SiteTable& sites) const;
  size_t memory_bytes() const {
    return numbers_.capacity() * (sizeof(Key) + 9) + uses_.capacity() * sizeof(SampledUse);
  }

 private:
  /// Which variable an object lies in is looked up only at the end. So an instruction's first few
  /// objects are kept apart, and then it is taken to walk an array, and those in one stretch are
  /// kept together. Their offsets are their ids until then.
  enum class Kind : uint8_t { context, object, stretch };
  using Key = std::tuple<PcId, Kind, uint64_t>;

  const ObjectNames& objects_;
  absl::flat_hash_map<Key, uint32_t> numbers_;
  std::vector<SampledUse> uses_;
  absl::flat_hash_map<PcId, uint32_t> objects_of_pc_;
};

}  // namespace refprof
