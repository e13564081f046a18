// The state that decides which allocations go to which pools.
#pragma once

#include "pools/contexts.h"
#include "pools/huge_pages.h"
#include "pools/next_allocator.h"
#include "pools/site_pools.h"

#pragma GCC visibility push(hidden)
namespace refprof::pools {

/// It is set once, before `gates` lets any call through.
struct Routing {
  bool is_all_sites = false;
  bool pools_operators = false;
  /// The size of the block for a request, indexed by the request's granules less one.
  BlockSizes block_bytes{};
  /// By pool.
  std::array<bool, kMaxPools> has_small_owners{};
  Modules modules;
  Contexts contexts;
  SitePools sites;
  HugeSites huge_sites;
};

extern constinit Routing routing;

/// By the page offset of the return address: whether an entry stub has to look any further.
extern std::array<std::atomic<bool>, kPageOffsets> gates asm("refprof_gates");

}  // namespace refprof::pools
#pragma GCC visibility pop
