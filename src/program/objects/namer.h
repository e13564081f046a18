#pragma once

#include <absl/container/flat_hash_map.h>

#include <future>
#include <memory>
#include <vector>

#include "program/objects/catalog.h"
#include "program/objects/resolver.h"

namespace refprof {

class ModuleSymbols;

/// A frame of an allocation context: which of its calls, and which of that call's inlined frames.
struct UserFrame {
  size_t call = 0;
  size_t frame = 0;
};

/// Is it a part of the C or C++ runtime?
bool is_runtime_library(const Module& module);

/// The innermost frame that is neither library code nor, by its name, a wrapper of the allocator.
UserFrame find_user_frame(const Catalog& catalog, std::span<const PcId> calls);

/// Gives a run its source names, while its binaries are still there.
class Namer {
 public:
  explicit Namer(const RunFacts& facts);
  ~Namer();

  /// Starts to read the debug info of new modules in the background, while the run goes on.
  void read_ahead();
  /// Names the code and the contexts so far. Call it before the functions below.
  void name_code();
  /// An estimate that is the same in every run. It waits for the debug info.
  size_t memory_bytes() const;

  /// An index into the catalog's origins, which grow on demand.
  uint32_t origin_of(ObjectId object);
  uint32_t origin_of_context(uint32_t context) const { return origin_of_context_[context]; }
  Catalog& catalog() { return catalog_; }

 private:
  void locate_instructions();
  void name_contexts();
  uint32_t intern(const Origin& origin);

  const RunFacts& facts_;
  Catalog catalog_;
  std::vector<std::shared_future<std::unique_ptr<ModuleSymbols>>> symbols_;
  std::vector<uint32_t> origin_of_context_;
  absl::flat_hash_map<ObjectId, uint32_t> origin_of_global_;
  absl::flat_hash_map<Origin::Key, uint32_t> origins_;
};

}  // namespace refprof
