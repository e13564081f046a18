#pragma once

// Faults of an access that several readers meet. They are out of line, as their callers are hot.

#include "base/error.h"

namespace refprof {

inline constexpr uint64_t kMaxAccessBytes = 1 << 16;

[[noreturn, gnu::cold]] inline void refuse_size(uint64_t size_bytes) {
  fail("an access has {} bytes, and the limit is {}", size_bytes, kMaxAccessBytes);
}

[[noreturn, gnu::cold]] inline void refuse_site(uint32_t site) {
  fail("an access names site {}, which is not defined", site);
}

}  // namespace refprof
