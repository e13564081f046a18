// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later
// Tables of the allocators' function names, and the matching of symbols against them. It needs no
// C library.
#include "abi/allocator_names.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct {
  /// The functions' names, with a space after each.
  const char* names;
  AllocatorFunction function;
} NamedFunctions;

/// Each table ends with an entry without names.
static const NamedFunctions kStandardFunctions[] = {
    {"malloc valloc pvalloc ", {kReturnsBlock, .size = 1}},
    {"calloc ", {kReturnsBlock, .count = 1, .size = 2}},
    {"memalign aligned_alloc ", {kReturnsBlock, .size = 2}},
    {"posix_memalign ", {kStoresBlock, .size = 3}},
    {"realloc ", {kReturnsBlock, .old_block = 1, .size = 2}},
    {"reallocarray ", {kReturnsBlock, .old_block = 1, .count = 2, .size = 3}},
    {"free cfree free_sized free_aligned_sized ", {kFreesBlock, .old_block = 1}},
    {0}};

static const NamedFunctions kJemallocFunctions[] = {
    {"mallocx ", {kReturnsBlock, .size = 1}},
    {"rallocx ", {kReturnsBlock, .old_block = 1, .size = 2}},
    {"xallocx ", {kReturnsNewSize, .old_block = 1, .size = 2}},
    {"dallocx sdallocx ", {kFreesBlock, .old_block = 1}},
    {0}};

/// These names follow `mi_`. They may also follow `mi_heap_`, and then take a heap first.
static const NamedFunctions kMimallocFunctions[] = {
    {"zalloc malloc_small zalloc_small malloc_aligned malloc_aligned_at zalloc_aligned "
     "zalloc_aligned_at new_aligned new_nothrow new_aligned_nothrow alloc_new ",
     {kReturnsBlock, .size = 1}},
    {"mallocn calloc_aligned calloc_aligned_at new_n alloc_new_n ",
     {kReturnsBlock, .count = 1, .size = 2}},
    {"rezalloc realloc_aligned realloc_aligned_at rezalloc_aligned rezalloc_aligned_at "
     "new_realloc ",
     {kReturnsBlock, .old_block = 1, .size = 2}},
    {"reallocn recalloc recalloc_aligned recalloc_aligned_at aligned_recalloc "
     "aligned_offset_recalloc new_reallocn ",
     {kReturnsBlock, .old_block = 1, .count = 2, .size = 3}},
    {"reallocf ", {kAlwaysFreesOld, .old_block = 1, .size = 2}},
    {"expand _expand ", {kResizesInPlace, .old_block = 1, .size = 2}},
    {"reallocarr ", {kReplacesStoredBlock, .count = 2, .size = 3}},
    {"strdup strndup mbsdup ", {kReturnsBlock, .character_bytes = 1}},
    {"wcsdup ", {kReturnsBlock, .character_bytes = 2}},
    {"realpath ", {kReturnsBlock, .character_bytes = 1, .buffer = 2}},
    {"dupenv_s ", {kStoresBlock, .character_bytes = 1}},
    {"free_size free_size_aligned free_aligned free_small ", {kFreesBlock, .old_block = 1}},
    {0}};

/// The names of a module with mimalloc that do not follow those patterns.
static const NamedFunctions kMimallocOthers[] = {
    {"mi_new ", {kReturnsBlock, .size = 1}},
    {"_aligned_malloc ", {kReturnsBlock, .size = 2}},
    {"reallocf ", {kAlwaysFreesOld, .old_block = 1, .size = 2}},
    {"reallocarr ", {kReplacesStoredBlock, .count = 2, .size = 3}},
    {"strdup strndup ", {kReturnsBlock, .character_bytes = 1}},
    {"vfree ", {kFreesBlock, .old_block = 1}},
    {"mi_heap_new mi_heap_new_in_arena mi_heap_new_ex ", {kCreatesHeap}},
    {"mi_heap_destroy ", {kDestroysHeap, .heap = 1}},
    {"mi_heap_delete ", {kMergesHeap, .heap = 1}},
    {"mi_heap_set_default ", {kSetsDefaultHeap, .heap = 1}},
    {0}};

/// These names follow `tc_`.
static const NamedFunctions kTcmallocFunctions[] = {
    {"malloc_skip_new_handler new new_nothrow new_aligned new_aligned_nothrow newarray "
     "newarray_nothrow newarray_aligned newarray_aligned_nothrow ",
     {kReturnsBlock, .size = 1}},
    {"delete delete_nothrow delete_sized delete_aligned delete_aligned_nothrow "
     "delete_sized_aligned deletearray deletearray_nothrow deletearray_sized deletearray_aligned "
     "deletearray_aligned_nothrow deletearray_sized_aligned ",
     {kFreesBlock, .old_block = 1}},
    {0}};

/// Google's TCMalloc has these. Each returns its block, and that block's size in a second register.
static const char* const kSizeReturningPrefixes[] = {"tcmalloc_size_returning_operator_new",
                                                     "__size_returning_new"};

/// Builds of jemalloc that do not replace malloc put one of these before every name.
static const char* const kJemallocPrefixes[] = {"je_", "_rjem_"};

/// The mangled operators up to their first parameter; then come the optional ones, in this order.
static const NamedFunctions kOperators[] = {{"_Znwm", {kReturnsBlock, .size = 1}},
                                            {"_Znam", {kReturnsBlock, .size = 1}},
                                            {"_ZdlPv", {kFreesBlock, .old_block = 1}},
                                            {"_ZdaPv", {kFreesBlock, .old_block = 1}}};
static const char* const kOptionalParameters[] = {"m", "St11align_val_t", "RKSt9nothrow_t",
                                                  "12__hot_cold_t"};

static bool consume(const char** text, const char* prefix) {
  const char* rest = *text;
  for (; *prefix != '\0'; ++prefix, ++rest) {
    if (*rest != *prefix) return false;
  }
  *text = rest;
  return true;
}

static bool contains(const char* text, const char* part) {
  for (; *text != '\0'; ++text) {
    const char* rest = text;
    if (*text == *part && consume(&rest, part)) return true;
  }
  return false;
}

static bool is_named(const char* name, const char* wanted) {
  return consume(&name, wanted) && *name == '\0';
}

/// A version may follow a name.
static bool is_end_of_name(const char* text) { return *text == '\0' || *text == '@'; }

static bool find_in(const NamedFunctions* table, const char* name, AllocatorFunction* found) {
  for (; table->names != NULL; ++table) {
    for (const char* word = table->names; *word != '\0'; ++word) {
      const char* rest = name;
      for (; *word != ' ' && *word == *rest; ++word) ++rest;
      if (*word == ' ' && is_end_of_name(rest)) {
        *found = table->function;
        return true;
      }
      while (*word != ' ') ++word;
    }
  }
  return false;
}

/// Each allocator also offers the standard functions under its prefix.
static bool find_after(const char* prefix, const NamedFunctions* table, const char* name,
                       AllocatorFunction* found) {
  return consume(&name, prefix) &&
         (find_in(table, name, found) || find_in(kStandardFunctions, name, found));
}

static bool find_operator(const char* name, AllocatorFunction* found) {
  for (size_t i = 0; i < COUNT_OF(kOperators); ++i) {
    const char* rest = name;
    if (!consume(&rest, kOperators[i].names)) continue;
    for (size_t j = 0; j < COUNT_OF(kOptionalParameters); ++j)
      consume(&rest, kOptionalParameters[j]);
    // Any other parameter makes it a placement form.
    if (!is_end_of_name(rest)) continue;
    *found = kOperators[i].function;
    return true;
  }
  return false;
}

static void put_heap_first(AllocatorFunction* function) {
  uint8_t* const arguments[] = {&function->old_block, &function->size, &function->count,
                                &function->buffer};
  for (size_t i = 0; i < COUNT_OF(arguments); ++i) {
    if (*arguments[i] != 0) ++*arguments[i];
  }
  function->heap = 1;
}

static bool find_in_mimalloc(const char* name, AllocatorFunction* found) {
  if (find_after("mi_heap_", kMimallocFunctions, name, found)) {
    put_heap_first(found);
    return true;
  }
  return find_after("mi_", kMimallocFunctions, name, found) ||
         find_in(kMimallocOthers, name, found);
}

static bool find_private(const char* name, const AllocatorModule* module,
                         AllocatorFunction* found) {
  for (size_t i = 0; i < COUNT_OF(kJemallocPrefixes); ++i) {
    if (find_after(kJemallocPrefixes[i], kJemallocFunctions, name, found)) return true;
  }
  for (size_t i = 0; i < COUNT_OF(kSizeReturningPrefixes) && module->has_tcmalloc; ++i) {
    const char* rest = name;
    // A dot begins the name of a part that the compiler has split off.
    if (!consume(&rest, kSizeReturningPrefixes[i]) || contains(rest, ".")) continue;
    *found = (AllocatorFunction){kReturnsBlock, .size = 1};
    return true;
  }
  return find_in(kJemallocFunctions, name, found) ||
         find_after("__libc_", kStandardFunctions, name, found) ||
         (module->has_mimalloc && find_in_mimalloc(name, found)) ||
         (module->has_tcmalloc && find_after("tc_", kTcmallocFunctions, name, found));
}

void allocator_names_survey(const char* name, AllocatorModule* module) {
  // A stripped library keeps the first of each, and a program that drops unused code the second.
  module->has_mimalloc |= is_named(name, "mi_version") || contains(name, "_mi_malloc_generic");
  module->has_tcmalloc |= is_named(name, "tc_version") || consume(&name, "_ZN8tcmalloc");
}

AllocatorFunction allocator_function_named(const char* name, const AllocatorModule* module) {
  AllocatorFunction function = {kNotAllocator};
  if (find_operator(name, &function)) {
    function.is_own_new = function.action == kReturnsBlock && module->is_executable;
  } else if (!find_in(kStandardFunctions, name, &function)) {
    const bool is_private = find_private(name, module, &function);
    function.is_private = is_private;
  }
  return function;
}
