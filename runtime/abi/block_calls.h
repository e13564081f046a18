// The calls by which glibc, jemalloc, mimalloc and tcmalloc take a block, and what else the pools
// must know of an allocator. `tune` and the preloaded library judge a program by the same rules.
#pragma once

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>
#include <string_view>

#include "abi/functions.h"

namespace refprof::pools {

enum class BlockUse : uint8_t {
  free,
  /// Returns the block's size, also after an attempt to resize it in place.
  measure,
  /// Returns the block if it has room for the size that follows, and else null.
  expand,
  /// Asks something whose answer is the same for every block from `malloc`.
  ask,
  /// These return null if they fail or if they free the block, as they may for a size of 0.
  resize,
  resize_array,
  /// Frees the block even if it fails.
  resize_or_free,
  /// Takes the address of the pointer, and returns an error number.
  resize_through_pointer,
  /// The argument is the input of a control, which may hold blocks. Its size follows.
  control_by_name,
  control_by_mib,
  /// Takes no block: it is `dlsym`, by which a program gets at what `dlmopen` has loaded.
  look_up,
};

struct BlockCalls {
  BlockUse use;
  /// Which argument is the block, from 0.
  uint8_t argument;
  /// The functions' names, with a space after each.
  std::string_view names;
};

#define REFPROF_SPACED(symbol, handler) #symbol " "
inline constexpr std::array<BlockCalls, 15> kBlockCalls{{
    {BlockUse::free, 0,
     "free cfree vfree free_sized free_aligned_sized __libc_free __libc_cfree dallocx sdallocx "
     "mi_free mi_cfree mi_free_size mi_free_aligned mi_free_size_aligned "
     "tc_free tc_cfree tc_free_sized tc_delete tc_delete_nothrow tc_delete_sized "
     "tc_delete_aligned tc_delete_aligned_nothrow tc_delete_sized_aligned tc_deletearray "
     "tc_deletearray_nothrow tc_deletearray_sized tc_deletearray_aligned "
     "tc_deletearray_aligned_nothrow "
     "tc_deletearray_sized_aligned " REFPROF_DELETES(REFPROF_SPACED)},
    {BlockUse::measure, 0,
     "malloc_usable_size malloc_size sallocx xallocx mi_usable_size mi_malloc_size "
     "mi_malloc_usable_size tc_malloc_size MallocExtension_GetAllocatedSize "},
    {BlockUse::measure, 1, "_ZN22TCMallocImplementation16GetAllocatedSizeEPKv "},
    {BlockUse::expand, 0, "mi_expand mi__expand "},
    {BlockUse::ask, 0, "mi_check_owned mi_is_in_heap_region MallocExtension_GetOwnership "},
    {BlockUse::ask, 1,
     "mi_heap_contains_block mi_heap_check_owned _ZN22TCMallocImplementation12GetOwnershipEPKv "},
    {BlockUse::resize, 0,
     "realloc __libc_realloc rallocx tc_realloc mi_realloc mi_realloc_aligned "
     "mi_realloc_aligned_at mi_rezalloc mi_rezalloc_aligned mi_rezalloc_aligned_at mi_new_realloc "
     // For a size of 0, mimalloc returns a block. So its arrays need no rule of their own.
     "mi_reallocn mi_reallocarray mi_recalloc mi_recalloc_aligned mi_recalloc_aligned_at "
     "mi_aligned_recalloc mi_aligned_offset_recalloc mi_new_reallocn "},
    {BlockUse::resize, 1,
     "mi_heap_realloc mi_heap_reallocn mi_heap_realloc_aligned mi_heap_realloc_aligned_at "
     "mi_heap_rezalloc mi_heap_rezalloc_aligned mi_heap_rezalloc_aligned_at mi_heap_recalloc "
     "mi_heap_recalloc_aligned mi_heap_recalloc_aligned_at "},
    {BlockUse::resize_array, 0, "reallocarray __libc_reallocarray "},
    {BlockUse::resize_or_free, 0, "reallocf mi_reallocf "},
    {BlockUse::resize_or_free, 1, "mi_heap_reallocf "},
    {BlockUse::resize_through_pointer, 0, "reallocarr mi_reallocarr "},
    {BlockUse::control_by_name, 3, "mallctl "},
    {BlockUse::control_by_mib, 4, "mallctlbymib "},
    {BlockUse::look_up, 0, "dlsym dlvsym "},
}};
#undef REFPROF_SPACED

/// Calls `test` for the names, which have a space after each, until it returns true.
template <typename Test>
bool any_name_in(std::string_view names, Test test) {
  while (!names.empty()) {
    const std::string_view name(names.data(), names.find(' '));
    if (test(name)) return true;
    names.remove_prefix(name.size() + 1);
  }
  return false;
}

/// Whether a call of this function is safe for pooled blocks: the library replaces or detours it.
inline bool is_followed_call(std::string_view name) {
  const auto is_it = [&](std::string_view known) { return known == name; };
  return std::ranges::any_of(kSymbols, is_it) ||
         std::ranges::any_of(kBlockCalls, [&](auto& it) { return any_name_in(it.names, is_it); });
}

/// Whether a function of jemalloc, mimalloc or tcmalloc that is not followed could reach blocks
/// from `malloc`. Two do so through their heap, and a newer version may have others.
inline bool reaches_blocks(std::string_view name) {
  const auto is_part = [&](std::string_view part) { return name.find(part) != name.npos; };
  return name != "mi_register_deferred_free" &&
         any_name_in(
             "heap_set_default heap_visit_blocks free dalloc realloc rezalloc recalloc usable ",
             is_part);
}

inline bool is_defined_function(const Elf64_Sym& symbol) {
  const int type = ELF64_ST_TYPE(symbol.st_info);
  return symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC);
}

/// A module may give a pooled block to a function that the library knows nothing of.
struct UnfollowedCall {
  const char* user;
  /// The function itself, or the one by which it could be found.
  const char* import;
  const char* allocator;
  const char* function;

  /// A sentence without its full stop.
  std::array<char, 1024> describe() const {
    std::array<char, 1024> text{};
    if (import == function) {
      std::snprintf(text.data(), text.size(), "%s calls %s of %s, which knows no pooled blocks",
                    user, function, allocator);
    } else {
      std::snprintf(text.data(), text.size(),
                    "%s calls %s and so could reach %s of %s, which knows no pooled blocks", user,
                    import, function, allocator);
    }
    return text;
  }
};

/// A module has a `name`, knows whether it `defines` or `imports` a symbol, and can
/// `find_function` that it defines and that passes a test.
template <typename Modules>
std::optional<UnfollowedCall> find_unfollowed_call(const Modules& modules) {
  const auto is_glibc = [](const auto& module) { return module.defines("gnu_get_libc_version"); };
  const auto is_standard = [&](std::string_view name) {
    for (const auto& module : modules) {
      if (is_glibc(module)) return module.defines(name) || name == "_init" || name == "_fini";
    }
    return false;
  };
  const auto is_own = [](const auto& module) { return module.defines("refprof_is_pooled"); };
  for (const auto& allocator : modules) {
    if (!allocator.defines("free") || is_glibc(allocator) || is_own(allocator)) continue;
    const bool is_known = any_name_in("sdallocx mi_free tc_free ",
                                      [&](std::string_view it) { return allocator.defines(it); });
    std::optional<UnfollowedCall> found;
    allocator.find_function([&](const char* function) {
      if ((is_known && !reaches_blocks(function)) || is_followed_call(function) ||
          is_standard(function)) {
        return false;
      }
      for (const auto& user : modules) {
        if (user.defines("free")) continue;
        for (const char* import : {function, "dlsym", "dlvsym", "dlopen", "dlmopen"}) {
          if ((is_known && import != function) || !user.imports(import)) continue;
          found = {user.name(), import, allocator.name(), function};
          return true;
        }
      }
      return false;
    });
    if (found) return found;
  }
  return std::nullopt;
}

/// Whether a module may set a filter of system calls, which can kill a program for one that is new.
template <typename Module>
bool may_filter_calls(const Module& module) {
  return module.imports("prctl") || module.defines("seccomp_load");
}

}  // namespace refprof::pools
