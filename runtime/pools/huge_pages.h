// Asks for huge pages for the large blocks of some calls, and for the globals of some modules.
#pragma once

#include <span>

#include "pools/modules.h"

namespace refprof::pools {

class HugeSites {
 public:
  /// A smaller block may not span a whole huge page.
  static constexpr size_t kLeastBytes = 4 << 20;

  void add(const PlanCall& call) { calls_[count_++] = call; }
  std::span<const PlanCall> calls() const { return {calls_.data(), count_}; }
  bool include(Modules& modules, Word return_address) const;

 private:
  std::array<PlanCall, kMaxHugeSites> calls_{};
  size_t count_ = 0;
};

/// Returns the block, which may be null.
void* on_huge_pages(Word block, size_t bytes);

/// For the zeroed data of the module of that build, if it is loaded.
void put_globals_on_huge_pages(std::string_view identity);

}  // namespace refprof::pools
