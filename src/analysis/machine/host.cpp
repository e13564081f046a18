// Asks Linux and the processor for the shapes of this machine's caches and TLB.
#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <cpuid.h>

#include "analysis/machine/shapes.h"
#include "base/error.h"
#include "base/file.h"

namespace refprof {

namespace {

constexpr const char* kCacheFolder = "/sys/devices/system/cpu/cpu0/cache";

/// Linux does not publish the TLB, so ask the processor: AMD's way, then Intel's.
CacheShape host_tlb() {
  constexpr uint64_t kPageBytes = 4096;
  uint32_t eax = 0, ebx = 0, ecx = 0, edx = 0;
  if (__get_cpuid(0x80000005, &eax, &ebx, &ecx, &edx) != 0) {
    const uint32_t entries = ebx >> 16 & 0xff;
    const uint32_t ways = ebx >> 24 == 0xff ? entries : ebx >> 24;
    if (entries != 0 && ways != 0 && entries % ways == 0) return {entries, ways, kPageBytes};
  }
  for (uint32_t leaf = 0, last = 0;
       leaf <= last && __get_cpuid_count(0x18, leaf, &eax, &ebx, &ecx, &edx) != 0; ++leaf) {
    if (leaf == 0) last = eax;
    const bool serves_loads = (edx & 0x1f) == 1 || (edx & 0x1f) == 4;
    const uint32_t ways = ebx >> 16;
    if (serves_loads && (edx >> 5 & 7) == 1 && (ebx & 1) != 0 && ways * ecx != 0) {
      return {ways * ecx, ways, kPageBytes};
    }
  }
  // The Intel cores that answer neither have this one.
  return {64, 4, kPageBytes};
}

}  // namespace

HierarchyShape host_hierarchy() {
  std::vector<std::string> levels;
  for (int index = 0;; ++index) {
    const std::filesystem::path folder = fmt::format("{}/index{}", kCacheFolder, index);
    if (!exists(folder)) break;
    const auto read = [&](const char* name) {
      return std::string(absl::StripAsciiWhitespace(read_file(folder / name)));
    };
    if (read("type") == "Instruction") continue;
    const std::string ways = read("ways_of_associativity");
    levels.push_back(fmt::format("{},{},{}", read("size"), ways == "0" ? "full" : ways,
                                 read("coherency_line_size")));
  }
  if (levels.empty()) fail("{} lists no data cache; give the shape itself", kCacheFolder);
  return {parse_hierarchy(absl::StrJoin(levels, "+")).levels, host_tlb()};
}

HierarchyShape share_of_host() {
  constexpr uint64_t kLargestShareBytes = 16 << 20;
  HierarchyShape host = host_hierarchy();
  if (host.levels.size() >= 3) {
    CacheShape& last = host.levels.back();
    const uint64_t lines = std::min<uint64_t>(last.lines / 2, kLargestShareBytes / last.line_bytes);
    last.lines = static_cast<uint32_t>(std::max<uint64_t>(lines / last.ways, 1) * last.ways);
  }
  return host;
}

}  // namespace refprof
