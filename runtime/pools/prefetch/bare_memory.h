// Memory for code that runs between two of the program's instructions. It calls no library, which
// could change `errno` or a vector register, or hold a lock.
#pragma once

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace refprof::prefetch {

/// Returns a negated error number if it fails.
inline long bare_call(long number, long a, long b, long c = 0, long d = 0, long e = 0, long f = 0) {
  asm volatile("mov %[d], %%r10; mov %[e], %%r8; mov %[f], %%r9; syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), [d] "g"(d), [e] "g"(e), [f] "g"(f)
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

/// Zeroed, or null.
inline void* map_zeros(size_t bytes, int flags = 0) {
  const long start = bare_call(SYS_mmap, 0, static_cast<long>(bytes), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | flags, -1);
  return start > 0 ? reinterpret_cast<void*>(start) : nullptr;
}

/// What the histories of all threads may take together: a share of the program's peak memory.
class Budget {
 public:
  static constexpr uint64_t kLeastBytes = 1 << 20;

  constexpr explicit Budget(uint32_t percent = 0) : percent_(percent) {}
  void set_percent(uint32_t percent) { percent_ = percent; }

  /// Zeroed memory, or null if it would be over the budget.
  void* take(size_t bytes) {
    const uint64_t used = used_.fetch_add(bytes) + bytes;
    void* memory = used <= std::max(allowed_bytes(used), kLeastBytes)
                       ? map_zeros(bytes, MAP_POPULATE)
                       : nullptr;
    if (memory == nullptr) used_ -= bytes;
    return memory;
  }
  void give_back(void* memory, size_t bytes) {
    bare_call(SYS_munmap, reinterpret_cast<long>(memory), static_cast<long>(bytes));
    used_ -= bytes;
  }

 private:
  /// What the rest of the library takes.
  static constexpr uint64_t kLibraryBytes = 768 << 10;

  uint64_t allowed_bytes(uint64_t used) const {
    rusage usage;
    usage.ru_maxrss = 0;
    bare_call(SYS_getrusage, RUSAGE_SELF, reinterpret_cast<long>(&usage));
    const uint64_t peak = static_cast<uint64_t>(usage.ru_maxrss) * 1024;
    const uint64_t share = (peak - std::min(peak, used)) * percent_ / 100;
    return share - std::min(share, kLibraryBytes);
  }

  uint32_t percent_;
  std::atomic<uint64_t> used_ = 0;
};

}  // namespace refprof::prefetch
