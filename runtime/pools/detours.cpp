// Rewrites symbol tables and relocated words, in every namespace of the loader.
#include "pools/detours.h"

#include <dlfcn.h>

#include <cerrno>
#include <utility>

#include "pools/loaded_module.h"
#include "pools/pooled_blocks.h"
#include "pools/warning.h"

namespace refprof::pools {
namespace {

/// Enough for all three allocators, and for a C library in each of the loader's 16 namespaces.
constexpr size_t kMaxDetours = 256;

struct Detour {
  BlockCall call;
  /// Null while it is unused.
  const link_map* module;
};

/// After the start, detours change only under the loader's lock.
constinit std::array<Detour, kMaxDetours> detours{};

void install_in_namespace_of(void* handle);

template <size_t kIndex>
Word block_detour(Word a, Word b, Word c, Word d, Word e, Word f) {
  const BlockCall& call = detours[kIndex].call;
  if (call.is_block_first && !heap.may_contain(as_pointer(a)))
    return call.function(a, b, c, d, e, f);
  return call_with_any_block(a, b, c, d, e, f, call);
}

/// The detour of `dlsym` ends in a jump, as RTLD_NEXT goes by the return address. A wrapper around
/// `dlmopen` could not, and would change where that looks for files.
template <size_t kIndex>
Word look_up_detour(Word a, Word b, Word c, Word d, Word e, Word f) {
  install_in_namespace_of(as_pointer(a));
  return detours[kIndex].call.function(a, b, c, d, e, f);
}

template <size_t... kIndices>
Word entry_among(size_t index, std::index_sequence<kIndices...> /*indices*/) {
  static constexpr std::array kForBlocks{block_detour<kIndices>...};
  static constexpr std::array kForLookUps{look_up_detour<kIndices>...};
  const bool looks_up = detours[index].call.use == BlockUse::look_up;
  return reinterpret_cast<Word>(looks_up ? kForLookUps[index] : kForBlocks[index]);
}

Word entry_of(const Detour& detour) {
  return entry_among(&detour - detours.data(), std::make_index_sequence<kMaxDetours>());
}
Word target_of(const Detour& detour) { return reinterpret_cast<Word>(detour.call.function); }

/// Null if there are too many. Names of one function share a detour.
Detour* detour_for(const link_map& module, Word function, const BlockCalls& calls) {
  for (Detour& detour : detours) {
    if (detour.module == &module &&
        (target_of(detour) == function || entry_of(detour) == function)) {
      return &detour;
    }
  }
  for (Detour& detour : detours) {
    if (detour.module != nullptr) continue;
    detour = {BlockCall(function, calls), &module};
    return &detour;
  }
  return nullptr;
}

/// The detours of one allocator.
class Rerouting {
 public:
  explicit Rerouting(const LoadedModule& allocator) : allocator_(allocator) {}

  bool change_symbols() {
    return std::ranges::none_of(kBlockCalls, [&](const BlockCalls& calls) {
      return any_name_in(calls.names, [&](std::string_view it) { return !change(it, calls); });
    });
  }

  bool change_relocated_words(const LoadedModule& user) const {
    bool is_done = true;
    user.for_each_relocated_word([&](const Word& word) {
      if (word < lowest_ || word > highest_) return;
      for (const Detour* detour : std::span(used_.data(), used_count_)) {
        if (word == target_of(*detour)) is_done &= user.overwrite(word, entry_of(*detour));
      }
    });
    return is_done;
  }

 private:
  bool change(std::string_view name, const BlockCalls& calls) {
    for (const Elf64_Sym* symbol = nullptr; (symbol = allocator_.definition(name, symbol));) {
      if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) return false;
      const Detour* detour = detour_for(allocator_.map(), allocator_.address_of(*symbol), calls);
      if (detour == nullptr) return false;
      if (std::ranges::count(used_, detour) == 0) used_[used_count_++] = detour;
      lowest_ = std::min(lowest_, target_of(*detour));
      highest_ = std::max(highest_, target_of(*detour));
      const Word value = entry_of(*detour) - allocator_.map().l_addr;
      if (symbol->st_value != value && !allocator_.overwrite(symbol->st_value, value)) return false;
    }
    return true;
  }

  const LoadedModule& allocator_;
  std::array<const Detour*, kMaxDetours> used_{};
  size_t used_count_ = 0;
  /// The range of addresses of the functions that have detours.
  Word lowest_ = UINTPTR_MAX;
  Word highest_ = 0;
};

bool install_in(const Namespace& modules) {
  // A module that another thread is still loading gets its turn at the look-up that follows.
  const auto takes_part = [](const LoadedModule& module) {
    return &module.map() != own_module() && module_holding(module.map().l_ld) == &module.map();
  };
  for (const LoadedModule& allocator : modules) {
    if (!takes_part(allocator) || !allocator.defines("free")) continue;
    Rerouting rerouting(allocator);
    if (!rerouting.change_symbols()) return false;
    for (const LoadedModule& user : modules) {
      if (takes_part(user) && !rerouting.change_relocated_words(user)) return false;
    }
  }
  return true;
}

void forget_unloaded_modules() {
  for (Detour& detour : detours) {
    if (module_holding(as_pointer(target_of(detour))) != detour.module) detour.module = nullptr;
  }
}

/// `dlmopen` loads another copy of the C library, which needs detours of its own.
[[gnu::noinline]] void install_in_namespace_of(void* handle) {
  Lmid_t space = LM_ID_BASE;
  if (handle == RTLD_DEFAULT || handle == RTLD_NEXT || dlinfo(handle, RTLD_DI_LMID, &space) != 0 ||
      space == LM_ID_BASE) {
    return;
  }
  const int saved = errno;
  link_map* module = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, &module);
  with_modules_fixed([&](uint64_t loads) {
    static constinit std::pair<link_map*, uint64_t> last_done;
    if (std::exchange(last_done, {module, loads}) == std::pair(module, loads)) return;
    forget_unloaded_modules();
    if (!install_in(Namespace(*module))) {
      print_warning("%s has a C library of its own, which must not be given a pooled block",
                    module->l_name);
    }
  });
  errno = saved;
}

}  // namespace

bool install_detours() { return install_in(Namespace(*own_module())); }

Word without_detour(Word function) {
  for (const Detour& detour : detours) {
    if (detour.module != nullptr && entry_of(detour) == function) return target_of(detour);
  }
  return function;
}

}  // namespace refprof::pools
