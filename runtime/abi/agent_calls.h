// How the copy of a program's code calls the agent: with a Site in r10 and the cursor in r11.
#pragma once

#include <sys/syscall.h>

#include "abi/shared_memory.h"

namespace refprof::native {

enum class SiteKind : uint8_t {
  // At these the program's state is whole, and it is about to run the instruction at the site's pc.
  /// It has been running natively, or comes from the kernel.
  enter,
  /// The cursor has reached the limit.
  limit,
  /// The fragment to go to has not been made, or is out of date.
  missing,
  stale,
  hook,
  before_system_call,
  after_system_call,
  /// The instruction must run natively.
  escape,
  obstacle,
  // These two are about to go to ThreadState::target.
  missing_target,
  watched_return,
  // These lie inside the work of one instruction, and always go on there.
  atomic,
  stack_move,
  string,
  masked,
  gather,
};

/// What happens at a hook.
struct Hook {
  AllocatorFunction allocator;
  /// A bit for each RegionRole.
  uint8_t region_roles;
  /// It is an annotation, of kAnnotationBytes.
  bool is_annotation;
  /// The dynamic loader has changed its list of modules.
  bool is_loader_event;
};

inline constexpr uint64_t kAnnotationBytes = 19;

/// An instruction whose accesses depend on a count or a mask.
struct WideAccess {
  static constexpr uint32_t kNone = UINT32_MAX;
  /// For a string instruction, those at rsi and rdi. Else those of an element and of the whole.
  std::array<uint32_t, 2> points;
  uint8_t element_bytes;
  uint8_t element_count;
  /// The mask is a vector whose elements' top bits count; else it has a bit for each element.
  bool has_vector_mask;
  uint8_t index_bytes;
  uint8_t scale;
};

struct Site {
  FragmentKey key;
  SiteKind kind;
  /// False among the bytes that a detour replaces.
  bool may_leave;
  Obstacle obstacle;
  /// Where to go on in the copy. Only a hook has one for each variant; others use their own.
  std::array<uint64_t, kVariantCount> resume;
};

struct HookSite : Site {
  Hook hook;
  /// If the program came here natively, what goes on there; else 0.
  uint64_t trampoline;
};

struct WideSite : Site {
  WideAccess access;
};

/// The agent's file begins with this. All are offsets in it.
struct AgentHeader {
  uint32_t entry;
  /// A load from the program's stack. If it faults, the supervisor makes it give 0.
  uint32_t guarded_load;
  uint32_t after_guarded_load;
};

/// Whether the agent must see the result of the system call before a signal handler may run.
constexpr bool changes_address_space(uint64_t number) {
  return number == SYS_mmap || number == SYS_munmap || number == SYS_mprotect ||
         number == SYS_pkey_mprotect || number == SYS_mremap || number == SYS_brk ||
         number == SYS_shmat || number == SYS_shmdt || number == SYS_arch_prctl;
}

}  // namespace refprof::native
