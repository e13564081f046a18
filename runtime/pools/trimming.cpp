// Stands in for `malloc_trim` and for the functions that set resource limits.
#include "pools/trimming.h"

#include <sys/resource.h>

#include "pools/next_function.h"
#include "pools/threads.h"

namespace refprof::pools {
namespace {

using SetLimit = int(int, const rlimit*);
using SwapLimit = int(pid_t, int, const rlimit*, rlimit*);
constinit Next<int(size_t)> next_malloc_trim("malloc_trim");
constinit Next<SetLimit> next_setrlimit("setrlimit");
constinit Next<SetLimit> next_setrlimit64("setrlimit64");
constinit Next<SwapLimit> next_prlimit("prlimit");
constinit Next<SwapLimit> next_prlimit64("prlimit64");

void before_limit(int resource, const rlimit* limit) {
  if (limit != nullptr && (resource == RLIMIT_AS || resource == RLIMIT_DATA)) heap.release_spares();
}

}  // namespace

void watch_limits() {
  next_malloc_trim.get();
  next_setrlimit.get();
  next_setrlimit64.get();
  next_prlimit.get();
  next_prlimit64.get();
}

REFPROF_EXPORT(int, malloc_trim, (size_t kept_bytes)) {
  heap.collect(this_thread.pools);
  const bool has_released = heap.release_spares();
  // musl lacks it.
  auto* const next = next_malloc_trim.get();
  return (next != nullptr && next(kept_bytes) != 0) || has_released ? 1 : 0;
}

#define REFPROF_SET_LIMIT(symbol)                                    \
  REFPROF_EXPORT(int, symbol, (int resource, const rlimit* limit)) { \
    before_limit(resource, limit);                                   \
    return next_##symbol.get()(resource, limit);                     \
  }
REFPROF_SET_LIMIT(setrlimit)
REFPROF_SET_LIMIT(setrlimit64)

#define REFPROF_SWAP_LIMIT(symbol)                                                               \
  REFPROF_EXPORT(int, symbol, (pid_t process, int resource, const rlimit* limit, rlimit* old)) { \
    before_limit(resource, limit);                                                               \
    return next_##symbol.get()(process, resource, limit, old);                                   \
  }
REFPROF_SWAP_LIMIT(prlimit)
REFPROF_SWAP_LIMIT(prlimit64)

}  // namespace refprof::pools
