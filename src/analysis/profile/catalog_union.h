// Joins the catalogs of several runs, so that their PCs and origins can be set side by side.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "program/objects/catalog.h"

namespace refprof {

class CatalogUnion {
 public:
  /// For each instruction and origin of an added catalog, its index in the union.
  struct Mapping {
    std::vector<PcId> pcs;
    std::vector<OriginId> origins;

    std::vector<PcId> translate(const std::vector<PcId>& own_pcs) const;
  };

  Mapping add(const Catalog& added);
  Catalog& catalog() { return catalog_; }

 private:
  Catalog catalog_;
  absl::flat_hash_map<std::string, uint32_t> modules_;
  absl::flat_hash_map<std::string, uint32_t> events_;
  absl::flat_hash_map<std::pair<uint32_t, uint64_t>, PcId> pcs_;
  absl::flat_hash_map<Origin::Key, OriginId> origins_;
};

}  // namespace refprof
