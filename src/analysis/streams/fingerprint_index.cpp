// Computes fingerprints with XXH3, inlined because most sequences are short.
#include "analysis/streams/fingerprint_index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "analysis/streams/wide_cuts.h"

namespace refprof {

[[gnu::flatten]] uint64_t fingerprint(std::span<const Element> elements) {
  return XXH3_64bits(elements.data(), elements.size_bytes());
}

uint64_t local_fingerprint(std::span<const Element> elements) {
  const auto length = static_cast<uint32_t>(elements.size());
  return has_wide_vectors() ? wide::fingerprint(elements.data(), length, length)
                            : fingerprint(elements);
}

uint64_t fingerprint(std::span<const PcId> pcs) {
  return XXH3_64bits(pcs.data(), pcs.size_bytes());
}

}  // namespace refprof
