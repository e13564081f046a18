// Checks each loop against the bytes in memory, copies it near its module, and writes its entries.
#include "pools/patching.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <optional>
#include <utility>

#include "abi/settings.h"
#include "pools/copies.h"
#include "pools/core/pages.h"
#include "pools/loaded_module.h"
#include "pools/modules.h"
#include "pools/prefetch/loop_copy.h"
#include "pools/prefetch/thread_loops.h"
#include "pools/variables.h"
#include "pools/warning.h"

namespace refprof::pools {
namespace {

using Steps = std::span<const LoopStep>;

/// Every jump and operand of a copy must reach into its module with 32 bits.
constexpr Word kReachBytes = INT32_MAX;
constexpr Word kSearchStepBytes = 256 << 10;
constexpr Word kLowestRoom = 128 << 10;
constexpr const char* kForbidden = "the system forbids changing its code";

/// A copy, as the file may change. Empty unless loops are patched.
constinit std::string_view plan;
constinit bool is_quiet = false;
/// Room for one loop.
constinit LoopStep* steps_read = nullptr;

class ModulePatcher {
 public:
  explicit ModulePatcher(const dl_phdr_info& loaded) : loaded_(loaded) {
    for (const Elf64_Phdr& segment : segments()) {
      if (segment.p_type != PT_LOAD) continue;
      next_room_ = start_ =
          std::min(start_, (loaded.dlpi_addr + segment.p_vaddr) / kPageBytes * kPageBytes);
      end_ = std::max(end_, loaded.dlpi_addr + segment.p_vaddr + segment.p_memsz);
    }
  }

  /// Returns why it cannot, or null.
  const char* patch(Steps steps, uint32_t number) {
    if (!prefetch::has_whole_entries(steps) || !std::ranges::all_of(steps, [&](const LoopStep& it) {
          return it.kind != LoopStep::Kind::copy || is_in_memory(it);
        })) {
      return "a loop is not the code that the plan was made for";
    }
    if (!make_way_for_copy(number, loaded_.dlpi_addr)) return nullptr;
    const size_t bytes = prefetch::room_for(steps);
    char* const room = map_nearby(bytes);
    if (room == nullptr) return "there is no room for a loop near its code";
    const prefetch::LoopCopy copy =
        prefetch::copy_loop(steps, number % kLoopSlots, loaded_.dlpi_addr, room);
    if (syscall(SYS_mprotect, room, bytes, PROT_READ | PROT_EXEC) != 0) {
      unmap_pages(room, bytes);
      return kForbidden;
    }
    add_copy(number,
             {as_word(room), bytes, copy.unwind_table, copy.entries[0].from, loaded_.dlpi_addr});
    return prefetch::write_entries(number, copy.entries) ? nullptr : kForbidden;
  }

 private:
  std::span<const Elf64_Phdr> segments() const { return {loaded_.dlpi_phdr, loaded_.dlpi_phnum}; }

  bool is_in_memory(const LoopStep& step) const {
    const auto holds_it = [&](const Elf64_Phdr& it) {
      return it.p_type == PT_LOAD && it.p_flags == (PF_R | PF_X) && step.address >= it.p_vaddr &&
             step.address + step.length <= it.p_vaddr + it.p_filesz;
    };
    return std::ranges::any_of(segments(), holds_it) &&
           std::memcmp(as_pointer(loaded_.dlpi_addr + step.address), step.code.data(),
                       step.length) == 0;
  }

  /// Below the module, because above a program is where its heap grows; failing that, as far above
  /// it as can be.
  char* map_nearby(size_t bytes) {
    if (char* room = map_below_latest(bytes)) return room;
    next_room_ = (start_ + kReachBytes) / kPageBytes * kPageBytes;
    return map_below_latest(bytes);
  }

  char* map_below_latest(size_t bytes) {
    for (Word end = next_room_; end >= kLowestRoom + kSearchStepBytes + bytes;
         end -= kSearchStepBytes) {
      if (end - bytes + kReachBytes < end_) break;
      if (map_pages_at(end - bytes, bytes))
        return static_cast<char*>(as_pointer(next_room_ = end - bytes));
    }
    return nullptr;
  }

  const dl_phdr_info& loaded_;
  Word next_room_ = 0;
  /// Of the module.
  Word start_ = UINTPTR_MAX;
  Word end_ = 0;
};

void patch_module(const dl_phdr_info& loaded) {
  LoadedIdentity identity(loaded);
  ModulePatcher patcher(loaded);
  std::optional<uint32_t> own_number;
  uint32_t modules = 0;
  uint32_t loops = 0;
  size_t step_count = 0;
  bool is_own_loop = false;
  const char* trouble = nullptr;
  const auto end_loop = [&] {
    if (step_count == 0) return;
    const Steps steps(steps_read, std::exchange(step_count, 0));
    if (const char* cause = patcher.patch(steps, loops - 1)) trouble = cause;
  };
  PlanParser parser(plan);
  for (PlanLine line; parser.next(line) && trouble != kForbidden;) {
    if (line.kind == PlanLine::Kind::module) {
      if (identity.equals(line.identity)) own_number = modules;
      ++modules;
    } else if (line.kind == PlanLine::Kind::loop) {
      end_loop();
      ++loops;
      is_own_loop = line.module == own_number;
    } else if (line.kind == PlanLine::Kind::step && is_own_loop) {
      steps_read[step_count++] = line.step;
    }
  }
  end_loop();
  if (trouble == nullptr || std::exchange(is_quiet, true)) return;
  print_warning("%s: %s, so it gets no prefetching there; the rest of the plan applies",
                loaded.dlpi_name[0] != '\0' ? loaded.dlpi_name : "the program", trouble);
}

/// Null unless the file is as large as it should be.
LoopTally* map_tallies(const char* path) {
  const long file = path != nullptr ? syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return nullptr;
  constexpr size_t kBytes = kLoopSlots * sizeof(LoopTally);
  const long start =
      syscall(SYS_lseek, file, 0L, SEEK_END) == kBytes
          ? syscall(SYS_mmap, nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0L)
          : -1;
  syscall(SYS_close, file);
  return start > 0 ? reinterpret_cast<LoopTally*>(start) : nullptr;
}

/// The modules that came with the program, which are patched already.
constinit const link_map* last_at_start = nullptr;

bool came_with_program(const link_map* module) {
  for (const link_map* it = last_at_start; it != nullptr; it = it->l_prev) {
    if (it == module) return true;
  }
  return false;
}

}  // namespace

void start_patching(std::string_view text, char** environment) {
  is_quiet = is_hushed(environment);
  uint32_t history_percent = kDefaultHistoryPercent;
  size_t loops = 0;
  PlanParser parser(text);
  for (PlanLine line; parser.next(line);) {
    if (line.kind == PlanLine::Kind::history) history_percent = line.percent;
    loops += line.kind == PlanLine::Kind::loop ? 1 : 0;
  }
  auto* copy = static_cast<char*>(map_pages(text.size()));
  steps_read = static_cast<LoopStep*>(map_pages(kMaxLoopSteps * sizeof(LoopStep)));
  if (copy == nullptr || steps_read == nullptr || !prepare_for_copies(loops) ||
      !prefetch::start_loops(history_percent,
                             map_tallies(variable_in(environment, kTallyVariable)))) {
    if (!is_quiet)
      print_warning("this system cannot run patched loops; the rest of the plan applies");
    return;
  }
  plan = {copy, static_cast<size_t>(std::ranges::copy(text, copy).out - copy)};
  bool may_be_filtered = false;
  for (const LoadedModule& module : Namespace(*own_module())) {
    last_at_start = &module.map();
    may_be_filtered |= &module.map() != own_module() && may_filter_calls(module);
  }
  // A filter of system calls may kill a program that changes code. Loops that share a slot may
  // belong to a library that is gone.
  if (!may_be_filtered && loops <= kLoopSlots) prefetch::allow_removal();
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, size_t /*size*/, void* /*nothing*/) {
        patch_module(*loaded);
        return 0;
      },
      nullptr);
}

/// The `_init` of every library calls this function if it exists, before any constructor of that
/// library and under the loader's lock. A wrapper around `dlopen` would change where that looks.
REFPROF_EXPORT(void, __gmon_start__, ()) {
  void* const caller = __builtin_return_address(0);
  dl_phdr_info loaded{};
  if (plan.empty() || came_with_program(module_holding(caller)) ||
      !describe_module_at(as_word(caller), loaded)) {
    return;
  }
  const int saved = errno;
  patch_module(loaded);
  errno = saved;
}

}  // namespace refprof::pools
