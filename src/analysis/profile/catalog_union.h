// Joins the catalogs of several runs, so that their PCs and origins can be set side by side. What
// is the same in two builds becomes one entry, named as in the catalog that was added first.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <vector>

#include "program/objects/catalog.h"

namespace refprof {

class CatalogUnion {
 public:
  /// For each instruction and origin of an added catalog, its index in the union.
  struct Mapping {
    std::vector<PcId> pcs;
    std::vector<OriginId> origins;
    /// The instructions from this index on are new to the union.
    size_t known_pcs = 0;
    /// No earlier catalog was of its build.
    bool is_other_build = false;

    std::vector<PcId> translate(const std::vector<PcId>& own_pcs) const;
  };

  /// `references` are by instruction, if they are known. They help to match builds.
  Mapping add(const Catalog& added, std::span<const double> references = {});
  Catalog& catalog() { return catalog_; }

 private:
  /// An instruction that was matched with one of another build.
  struct Alias {
    Instruction instruction;
    PcId id;
  };

  /// `modules` has the union's index for each of the added catalog's.
  void match_code(const Catalog& added, std::span<const double> references,
                  std::span<const uint32_t> modules, const std::vector<Module>& build);
  void match_origins(const Catalog& added, std::span<const uint32_t> modules,
                     const std::vector<Module>& build);
  /// Gives the new instructions of a loop the place by which its matched ones know it.
  void name_loops_alike(const Catalog& added, const Mapping& mapping);
  /// For each module of the union, whether it is one of `build` that `other` has in another form.
  std::vector<bool> rebuilt_among(const std::vector<Module>& build,
                                  const std::vector<Module>& other) const;

  Catalog catalog_;
  /// By PcId, summed over the catalogs.
  std::vector<double> references_;
  /// The modules of each build so far.
  std::vector<std::vector<Module>> builds_;
  absl::flat_hash_map<std::string, uint32_t> modules_;
  absl::flat_hash_map<std::string, uint32_t> events_;
  absl::flat_hash_map<std::pair<uint32_t, uint64_t>, PcId> pcs_;
  absl::flat_hash_map<Origin::Key, OriginId> origins_;
  std::vector<Alias> aliases_;
  /// The module and the id of each alias. No two instructions of a module share an id.
  absl::flat_hash_set<std::pair<uint32_t, PcId>> aliased_;
};

}  // namespace refprof
