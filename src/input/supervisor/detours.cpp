// Puts detours into a process's code, so that it can run natively, and takes them out again.
#include <sys/syscall.h>

#include "input/copy/code_cache.h"
#include "input/copy/detour.h"
#include "input/supervisor/loaded_code.h"

namespace refprof::native {
namespace {

constexpr uint64_t kBytesPerDetour = 16 + kMaxTrampolineBytes;
constexpr int kMaxFailedMappings = 16;

/// These inspect the process, or trace it, and must be seen doing so.
constexpr uint64_t kWatchedSanitizers =
    kRingFoundSanitizer << kAddressSanitizer | kRingFoundSanitizer << kLeakSanitizer;

}  // namespace

uint64_t LoadedCode::allow_native(uint64_t mapped) {
  if (mapped > -uint64_t{4096}) {
    ++failed_mappings_;
  } else if (mapped != 0) {
    trampolines_.push_back({mapped});
  }
  if (shared_.native_running != NativeRunning::unprepared) return 0;
  const auto give_up = [&] {
    shared_.native_running = NativeRunning::impossible;
    shared_.flags |= kRingNeverNative;
    return uint64_t{0};
  };
  if ((shared_.flags & kWatchedSanitizers) != 0) return give_up();
  for (auto& entry : modules_) {
    Module& module = entry.second;
    for (auto hook = hooks_.lower_bound(std::max(module.start, module.detours_end));
         hook != hooks_.end() && hook->first < module.end; ++hook) {
      const auto room = std::ranges::find_if(trampolines_, [&](const Trampolines& it) {
        return it.used_bytes + kBytesPerDetour <= kDetourBytes &&
               std::max(module.end, it.start) - std::min(module.start, it.start) < 1 << 30;
      });
      if (room == trampolines_.end()) {
        const uint64_t place =
            MemoryMap(any_thread_()).room_near(module.start, module.end, kDetourBytes);
        return place != 0 && failed_mappings_ < kMaxFailedMappings ? place : give_up();
      }
      if (!add_detour(hook->first, *hook->second, *room)) return give_up();
      module.detours_end = hook->first + 1;
    }
  }
  shared_.native_running = NativeRunning::allowed;
  return 0;
}

bool LoadedCode::add_detour(uint64_t pc, const HookPlace& place, Trampolines& room) {
  const std::string& displaced = place.displaced;
  if (displaced.empty() || is_in_detour(pc) || memory_.read(pc, displaced.size()) != displaced)
    return false;
  const uint64_t start =
      room.start + std::exchange(room.used_bytes, room.used_bytes + kBytesPerDetour);
  const uint64_t trampoline = start + (kBytesPerDetour - kMaxTrampolineBytes);
  const std::string jump = near_jump(pc, start);
  if (!memory_.write(start, far_jump(cache_->hook_entry(pc, place.hook, trampoline))) ||
      !memory_.write(trampoline, trampoline_for(pc, displaced, trampoline)) ||
      !memory_.write(pc, jump)) {
    return false;
  }
  jumps_[pc] = jump;
  return true;
}

bool LoadedCode::is_in_trampolines(uint64_t address) const {
  return std::ranges::any_of(
      trampolines_, [&](const Trampolines& it) { return address - it.start < kDetourBytes; });
}

void LoadedCode::remove_jumps(const ProcessMemory& memory) const {
  for (const auto& [pc, jump] : jumps_) {
    if (memory.read(pc, jump.size()) == jump) memory.write(pc, hooks_.at(pc)->displaced);
  }
}

void LoadedCode::unmap_trampolines(Injection& injection) const {
  for (const Trampolines& it : trampolines_) injection.call(SYS_munmap, {it.start, kDetourBytes});
}

}  // namespace refprof::native
