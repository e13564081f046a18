// Looks the next allocator's functions up, and serves the calls that come during the search.
#include "pools/next_allocator.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "pools/detours.h"
#include "pools/loaded_module.h"
#include "pools/warning.h"

namespace refprof::pools {
namespace {

constexpr std::array kCppRuntimes{"libstdc++.so.6", "libc++.so.1", "libc++abi.so.1"};

/// Serves what `dlsym` allocates while it looks for the allocator. Blocks are never reused.
class EarlyHeap {
 public:
  Word allocate(size_t bytes) {
    if (bytes > kBytes) return 0;
    const size_t start = used_.fetch_add(kHeader + (bytes + kHeader - 1) / kHeader * kHeader);
    if (start + kHeader + bytes >= kBytes) return 0;
    std::memcpy(&memory_[start], &bytes, sizeof bytes);
    return as_word(&memory_[start + kHeader]);
  }
  bool is_used() const { return used_ != 0; }
  bool contains(Word block) const { return block - as_word(memory_.data()) < kBytes; }
  static size_t size_of(Word block) { return *static_cast<size_t*>(as_pointer(block - kHeader)); }

 private:
  static constexpr size_t kBytes = 64 << 10;
  static constexpr size_t kHeader = 16;

  alignas(kHeader) std::array<char, kBytes> memory_{};
  std::atomic<size_t> used_ = 0;
};

constinit EarlyHeap early_heap;
constinit thread_local bool is_searching = false;
constinit std::array<std::atomic<Entry>, kFirstNew> c_functions{};
constinit std::atomic<bool> an_operator_is_replaced = false;

Entry look_up(void* scope, size_t function) {
  return reinterpret_cast<Entry>(without_detour(as_word(dlsym(scope, kSymbols[function]))));
}

bool is_cpp_runtime(const link_map& module) {
  return std::ranges::any_of(
      kCppRuntimes, [&](const char* name) { return std::strstr(module.l_name, name) != nullptr; });
}

bool is_replaced(size_t function) {
  void* first = dlsym(RTLD_DEFAULT, kSymbols[function]);
  if (module_holding(first) == own_module()) return false;
  // A program at a fixed address that takes a function's address has a stub of that name.
  Dl_info place{};
  void* symbol = nullptr;
  return dladdr1(first, &place, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr ||
         static_cast<const Elf64_Sym*>(symbol)->st_shndx != SHN_UNDEF;
}

/// Stands in for the C functions during the search, and after it if there are early blocks.
Word call_minding_early_blocks(Function function, Word a, Word b, Word c) {
  const bool resizes = function == k_realloc || function == k_reallocarray;
  const bool takes_block = resizes || function == k_free || function == k_malloc_usable_size;
  const Entry real = c_functions[function];
  if (real != nullptr && !(takes_block && early_heap.contains(a))) return real(a, b, c);
  if (function == k_malloc_usable_size) return a == 0 ? 0 : EarlyHeap::size_of(a);
  if (function == k_malloc) return early_heap.allocate(a);
  size_t bytes = b;
  if (function == k_calloc) {
    return __builtin_mul_overflow(a, b, &bytes) ? 0 : early_heap.allocate(bytes);
  }
  if (!resizes) return function == k_posix_memalign ? ENOMEM : 0;
  if (function == k_reallocarray && __builtin_mul_overflow(b, c, &bytes)) return 0;
  const Word moved = call_next(k_malloc, bytes);
  if (moved != 0 && a != 0) {
    std::memcpy(as_pointer(moved), as_pointer(a), std::min(bytes, EarlyHeap::size_of(a)));
  }
  return moved;
}

void find_c_functions() {
  is_searching = true;
  for (size_t i = 0; i < kFirstNew; ++i) c_functions[i] = look_up(RTLD_NEXT, i);
  is_searching = false;
  for (size_t i = 0; i < kFirstNew; ++i) {
    if (!early_heap.is_used()) next_entries[i] = c_functions[i].load();
  }
}

/// In a library that is loaded, but perhaps not in the global scope.
Entry look_up_in(const char* library, Function function, bool keep_loaded) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  const Entry entry = look_up(handle, function);
  if (!keep_loaded) dlclose(handle);
  return module_holding(reinterpret_cast<void*>(entry)) != own_module() ? entry : nullptr;
}

Entry find_late_operator(Function function, void* caller) {
  for (const char* runtime : kCppRuntimes) {
    if (const Entry entry = look_up_in(runtime, function, true)) {
      return next_entries[function] = entry;
    }
  }
  const link_map* module = module_holding(caller);
  return module != nullptr ? look_up_in(module->l_name, function, false) : nullptr;
}

/// An operator that no library had at the start: a C program has loaded C++ since. Looking for the
/// real one takes the loader's lock and clears `dlerror`, so that waits until it has to throw.
Word call_late_operator(Function function, Word a, Word b, Word c, void* caller) {
  const auto by_c_function = [&] {
    if (function >= kFirstDelete) return call_next(k_free, a);
    const size_t bytes = std::max<size_t>(a, 1);
    return function >= kFirstAlignedNew ? call_next(k_memalign, b, bytes)
                                        : call_next(k_malloc, bytes);
  };
  if (!an_operator_is_replaced) {
    const Word block = by_c_function();
    if (block != 0 || function >= kFirstDelete) return block;
  }
  if (const Entry real = find_late_operator(function, caller)) return real(a, b, c);
  const Word block = by_c_function();
  if (block == 0 && function < kFirstDelete && !std::strstr(kSymbols[function], "nothrow")) {
    print_warning("out of memory, and no C++ library is there to throw std::bad_alloc");
    std::abort();
  }
  return block;
}

/// Returns whether the operators are the standard ones.
bool find_operators();

template <Function kFunction>
Word late_operator(Word a, Word b, Word c) {
  return call_late_operator(kFunction, a, b, c, __builtin_return_address(0));
}

template <Function kFunction>
Word first_call(Word a, Word b, Word c) {
  if constexpr (kFunction >= kFirstNew) {
    find_operators();
    return call_next(kFunction, a, b, c);
  } else {
    if (!is_searching && c_functions.back() == nullptr) find_c_functions();
    return call_minding_early_blocks(kFunction, a, b, c);
  }
}

bool find_operators() {
#define REFPROF_LATE(symbol, handler) late_operator<k_##symbol>,
  static constexpr std::array kLate{REFPROF_NEWS(REFPROF_LATE) REFPROF_DELETES(REFPROF_LATE)};
#undef REFPROF_LATE
  for (size_t i = kFirstNew; i < kFunctionCount; ++i) {
    if (is_replaced(i)) an_operator_is_replaced = true;
  }
  const link_map* allocator = module_holding(dlsym(RTLD_NEXT, "malloc"));
  bool standard = !an_operator_is_replaced;
  for (size_t i = kFirstNew; i < kFunctionCount; ++i) {
    const Entry entry = look_up(RTLD_NEXT, i);
    next_entries[i] = entry != nullptr ? entry : kLate[i - kFirstNew];
    const link_map* module = module_holding(reinterpret_cast<void*>(entry));
    if (module != nullptr && module != allocator && !is_cpp_runtime(*module)) standard = false;
  }
  // Operators that are not standard get pooled blocks too, so the allocator's need their detours.
  for (size_t i = kFirstDelete; i < kFunctionCount && !standard; ++i) {
    if (void* entry = dlsym(RTLD_NEXT, kSymbols[i]))
      next_entries[i] = reinterpret_cast<Entry>(entry);
  }
  // A search that succeeds leaves the program no message in `dlerror`.
  look_up(RTLD_NEXT, k_malloc);
  return standard;
}

}  // namespace

#define REFPROF_FIRST_CALL(symbol, handler) first_call<k_##symbol>,
constinit std::array<std::atomic<Entry>, kFunctionCount> next_entries{
    REFPROF_FUNCTIONS(REFPROF_FIRST_CALL)};
#undef REFPROF_FIRST_CALL

bool allocator_is_replaced() {
  for (size_t i = 0; i < kFirstNew; ++i) {
    if (is_replaced(i)) return true;
  }
  return false;
}

const char* other_allocator() {
  for (const LoadedModule& module : Namespace(*own_module())) {
    if (&module.map() == own_module() || !module.defines("malloc")) continue;
    return module.defines("gnu_get_libc_version") ? nullptr : module.name();
  }
  return nullptr;
}

bool operators_are_standard() { return find_operators(); }

BlockSizes promised_block_sizes() {
  Entry promise = nullptr;
  with_modules_fixed([&](uint64_t /*loads*/) {
    for (const LoadedModule& module : Namespace(*own_module())) {
      for (const char* name : {"nallocx", "mi_good_size"}) {
        const Elf64_Sym* symbol = module.definition(name);
        if (symbol == nullptr || promise != nullptr || !module.defines("free")) continue;
        promise = reinterpret_cast<Entry>(module.address_of(*symbol));
      }
    }
  });
  BlockSizes sizes{};
  for (size_t bytes = 0; uint16_t & size : sizes) {
    bytes += kPoolAlignment;
    const size_t promised = promise != nullptr ? promise(bytes, 0, 0) : 0;
    size = static_cast<uint16_t>(std::clamp(promised, bytes, kMaxPooledBytes));
  }
  return sizes;
}

}  // namespace refprof::pools
