// Builds a run's Catalog from debug info, while the run's binaries are still there.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <future>
#include <memory>
#include <vector>

#include "program/objects/resolver.h"
#include "program/objects/user_frame.h"

namespace refprof {

class ModuleSymbols;

class Namer {
 public:
  explicit Namer(const RunFacts& facts) : facts_(facts) {}

  /// Starts to read the debug info of new modules in the background, while the run goes on.
  void read_ahead();
  /// Names the instructions and contexts used so far. Call it before the functions below.
  void name_code();
  /// An estimate, so that it is the same in every run. Waits until the debug info has been read.
  size_t memory_bytes() const;

  /// Adds the origin to the catalog if it is new.
  OriginId origin_of(ObjectId object);
  OriginId origin_of_context(ContextId context) const { return origin_of_context_[context]; }
  ModuleSymbols& symbols_of(uint32_t module) const { return *symbols_[module].get(); }
  Catalog& catalog() { return catalog_; }

 private:
  void locate_instructions();
  void name_contexts();
  OriginId intern(const Origin& origin);

  const RunFacts& facts_;
  Catalog catalog_;
  /// How many of CodeMap::used have their frames.
  size_t located_ = 0;
  std::vector<std::shared_future<std::unique_ptr<ModuleSymbols>>> symbols_;
  std::vector<OriginId> origin_of_context_;
  absl::flat_hash_map<ObjectId, OriginId> origin_of_global_;
  absl::flat_hash_map<Origin::Key, OriginId> origins_;
};

}  // namespace refprof
