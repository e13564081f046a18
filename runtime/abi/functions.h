// The functions that the library stands in for. It sees each as taking three words and returning
// one, which the x86-64 calling convention allows.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// X(symbol, its handler in entry_points.cpp)
#define REFPROF_C_ALLOCATORS(X) \
  X(malloc, malloc)             \
  X(calloc, calloc)             \
  X(realloc, realloc)           \
  X(reallocarray, reallocarray) \
  X(memalign, memalign)         \
  X(aligned_alloc, memalign)    \
  X(posix_memalign, posix_memalign)

#define REFPROF_NEWS(X)                              \
  X(_Znwm, new)                                      \
  X(_Znam, new)                                      \
  X(_ZnwmRKSt9nothrow_t, new)                        \
  X(_ZnamRKSt9nothrow_t, new)                        \
  X(_ZnwmSt11align_val_t, aligned_new)               \
  X(_ZnamSt11align_val_t, aligned_new)               \
  X(_ZnwmSt11align_val_tRKSt9nothrow_t, aligned_new) \
  X(_ZnamSt11align_val_tRKSt9nothrow_t, aligned_new)

#define REFPROF_DELETES(X)                       \
  X(_ZdlPv, delete)                              \
  X(_ZdaPv, delete)                              \
  X(_ZdlPvm, delete)                             \
  X(_ZdaPvm, delete)                             \
  X(_ZdlPvRKSt9nothrow_t, delete)                \
  X(_ZdaPvRKSt9nothrow_t, delete)                \
  X(_ZdlPvSt11align_val_t, delete)               \
  X(_ZdaPvSt11align_val_t, delete)               \
  X(_ZdlPvmSt11align_val_t, delete)              \
  X(_ZdaPvmSt11align_val_t, delete)              \
  X(_ZdlPvSt11align_val_tRKSt9nothrow_t, delete) \
  X(_ZdaPvSt11align_val_tRKSt9nothrow_t, delete)

#define REFPROF_FUNCTIONS(X)                \
  REFPROF_C_ALLOCATORS(X)                   \
  X(free, free)                             \
  X(malloc_usable_size, malloc_usable_size) \
  REFPROF_NEWS(X) REFPROF_DELETES(X)

// Defines a function of the library. Its C++ name only keeps it apart from the system's headers.
#define REFPROF_EXPORT(type, symbol, parameters)                              \
  [[gnu::visibility("default")]] type entry_##symbol parameters asm(#symbol); \
  type entry_##symbol parameters

namespace refprof::pools {

using Word = uintptr_t;
using Entry = Word (*)(Word, Word, Word);

#define REFPROF_ENUMERATOR(symbol, handler) k_##symbol,
enum Function { REFPROF_FUNCTIONS(REFPROF_ENUMERATOR) kFunctionCount };
#undef REFPROF_ENUMERATOR

inline constexpr Function kFirstNew = k__Znwm;
inline constexpr Function kFirstAlignedNew = k__ZnwmSt11align_val_t;
inline constexpr Function kFirstDelete = k__ZdlPv;

#define REFPROF_SYMBOL(symbol, handler) #symbol,
inline constexpr std::array<const char*, kFunctionCount> kSymbols{
    REFPROF_FUNCTIONS(REFPROF_SYMBOL)};
#undef REFPROF_SYMBOL

inline void* as_pointer(Word word) { return reinterpret_cast<void*>(word); }
inline Word as_word(const void* pointer) { return reinterpret_cast<Word>(pointer); }

}  // namespace refprof::pools
