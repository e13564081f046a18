// Asks for huge pages: for the heap, for the large blocks of some calls, or for a module's globals.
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

/// For a program whose allocator is the C library's. It covers all large blocks, and the small ones
/// of the main thread.
void put_heap_on_huge_pages();

/// For the zeroed data of the module of that build, if it is loaded.
void put_globals_on_huge_pages(std::string_view identity);

}  // namespace refprof::pools
