#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace refprof {

/// The default is the paper's. A TLB is a cache whose lines are pages.
struct CacheShape {
  uint32_t lines = 128;
  /// Equal to `lines` if it is fully associative.
  uint32_t ways = 128;
  uint64_t line_bytes = 64;

  uint64_t size_bytes() const { return lines * line_bytes; }
  bool operator==(const CacheShape&) const = default;
};

struct HierarchyShape {
  /// From the processor outwards; at least one.
  std::vector<CacheShape> levels{CacheShape()};
  std::optional<CacheShape> tlb;
  bool operator==(const HierarchyShape&) const = default;
};

/// Reads "host", or levels of the form SIZE,WAYS|full,LINE joined by "+". Fails on a shape that no
/// cache can have.
HierarchyShape parse_hierarchy(const std::string& text);

/// Reads ENTRIES,WAYS|full,PAGE.
CacheShape parse_tlb(const std::string& text);

/// This machine's data caches and first-level data TLB.
HierarchyShape host_hierarchy();

}  // namespace refprof
