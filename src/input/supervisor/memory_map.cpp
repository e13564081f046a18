// Parses /proc/PID/maps, and searches it.
#include "input/supervisor/memory_map.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"

namespace refprof::native {

MemoryMap::MemoryMap(Tracee thread) {
  const std::string text = thread.proc_file("maps");
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    const char* next = line.begin();
    const auto number = [&](int base) {
      uint64_t value = 0;
      next = std::min(std::from_chars(next, line.end(), value, base).ptr + 1, line.end());
      return value;
    };
    Mapping& it = mappings_.emplace_back(Mapping{.start = number(16), .end = number(16)});
    it.is_readable = next[0] == 'r';
    it.is_writable = next[1] == 'w';
    it.is_executable = next[2] == 'x';
    it.is_shared = next[3] == 's';
    next += 5;
    it.file_offset = number(16);
    next = std::find(next, line.end(), ' ') + 1;
    it.inode = number(10);
    it.name.assign(std::find_if(next, line.end(), [](char c) { return c != ' '; }), line.end());
    if (it.start >> 47 != 0) mappings_.pop_back();
  }
}

const Mapping* MemoryMap::at(uint64_t address) const {
  const auto found = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  return found != mappings_.end() && found->start <= address ? &*found : nullptr;
}

const Mapping* MemoryMap::named(std::string_view name) const {
  const auto found = std::ranges::find(mappings_, name, &Mapping::name);
  return found != mappings_.end() ? &*found : nullptr;
}

uint64_t MemoryMap::room_near(uint64_t start, uint64_t end, uint64_t size_bytes) const {
  constexpr uint64_t kLowestAddress = 1 << 20;
  const Mapping* heap = named("[heap]");
  uint64_t best = 0;
  uint64_t best_distance = uint64_t{1} << 30;
  uint64_t gap_start = kLowestAddress;
  for (const Mapping& next : mappings_) {
    const bool is_below = next.start <= start;
    const bool is_heaps = heap != nullptr && (gap_start == heap->end || &next == heap);
    if (next.start >= gap_start + size_bytes && !is_heaps) {
      const uint64_t place = is_below ? next.start - size_bytes : gap_start;
      // Above a program's last segment, its heap may be about to begin.
      const uint64_t distance = is_below ? end - place : (place - start) + (uint64_t{1} << 29);
      if (distance < best_distance) std::tie(best, best_distance) = std::pair(place, distance);
    }
    gap_start = std::max(gap_start, next.end);
  }
  return best;
}

uint64_t find_system_call(const MemoryMap& map, const ProcessMemory& memory) {
  // The kernel's own code is the least likely to change.
  for (const bool wants_kernels : {true, false}) {
    for (const Mapping& it : map.all()) {
      if (!it.is_executable || it.is_shared || (it.name == "[vdso]") != wants_kernels) continue;
      const size_t offset = memory.read(it.start, it.end - it.start).find("\x0f\x05");
      if (offset != std::string::npos) return it.start + offset;
    }
  }
  fail("its code has no system call");
}

}  // namespace refprof::native
