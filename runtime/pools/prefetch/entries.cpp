// Changes five bytes of code at a time, and remembers what they were.
#include "pools/prefetch/entries.h"

#include <sys/single_threaded.h>

#include <csignal>

#include "abi/loop_tally.h"
#include "pools/prefetch/bare_memory.h"

namespace refprof::prefetch {
namespace {

using Bytes = std::array<uint8_t, kEntryJumpBytes>;

constexpr uint64_t kCodePageBytes = 4096;
constexpr size_t kMostRemovedEntries = 8;

struct Replaced {
  uint64_t address;
  Bytes bytes;
};

/// By slot. A loop's further entries stay, which does no harm.
constinit std::array<std::array<Replaced, kMostRemovedEntries>, kLoopSlots> replaced{};
constinit bool may_remove = false;

/// The pages stay executable, as they may hold the code that does this.
bool swap_code(uint64_t address, Bytes& bytes) {
  const uint64_t page = address / kCodePageBytes * kCodePageBytes;
  const auto protect = [&](int protection) {
    return bare_call(SYS_mprotect, static_cast<long>(page),
                     static_cast<long>(address + kEntryJumpBytes - page), protection) == 0;
  };
  if (!protect(PROT_READ | PROT_WRITE | PROT_EXEC)) return false;
  for (auto* code = reinterpret_cast<volatile uint8_t*>(address); uint8_t & byte : bytes) {
    const uint8_t old = *code;
    *code++ = byte;
    byte = old;
  }
  protect(PROT_READ | PROT_EXEC);
  return true;
}

}  // namespace

bool write_entries(uint32_t loop_number, std::span<const Entry> entries) {
  for (size_t index = 0; index < entries.size(); ++index) {
    const auto [from, to] = entries[index];
    Bytes bytes{0xe9};
    for (size_t at = 1; at < kEntryJumpBytes; ++at)
      bytes[at] = static_cast<uint8_t>((to - from - kEntryJumpBytes) >> 8 * (at - 1));
    if (!swap_code(from, bytes)) return false;
    if (loop_number < kLoopSlots && index < kMostRemovedEntries)
      replaced[loop_number][index] = {from, bytes};
  }
  return true;
}

void allow_removal() { may_remove = true; }

void remove_entries(uint32_t loop_slot) {
  if (!may_remove || __libc_single_threaded == 0 || replaced[loop_slot][0].address == 0) return;
  // A signal handler must not meet half a jump.
  uint64_t signals = UINT64_MAX;
  const auto swap_blocked_signals = [&] {
    const auto set = reinterpret_cast<long>(&signals);
    bare_call(SYS_rt_sigprocmask, SIG_SETMASK, set, set, sizeof signals);
  };
  swap_blocked_signals();
  for (Replaced& entry : replaced[loop_slot]) {
    if (entry.address != 0) swap_code(entry.address, entry.bytes);
    entry.address = 0;
  }
  swap_blocked_signals();
}

}  // namespace refprof::prefetch
