// Gives pooled blocks to the calls of whichever allocator is loaded.
// usage: allocator_calls dlsym LIBRARY NAME... | probe NAME... | deepbind PLUGIN | dlmopen PLUGIN
//                        | kept | libc | mallctl
// It prints how many blocks were pooled, and aborts at a wrong result.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

typedef Word Call(Word, Word, Word, Word, Word, Word);

enum { kBytes = 136, kGrownBytes = 4000 };
static int pooled_count;

static Word new_block(void) {
  const Word block = site(kBytes, 1, 0, (Word)calloc, kNoHints);
  pooled_count += is_pooled(block);
  return (Word)memset((void*)block, 7, kBytes);
}

static int is_filled(Word start, Word bytes, char value) {
  while (bytes > 0 && ((const char*)start)[bytes - 1] == value) --bytes;
  return bytes == 0;
}

/// A block's place is taken again at once if it was freed.
static void check_freed(Word block) {
  if (!is_pooled(block)) return;
  const Word again = site(kBytes, 0, 0, (Word)malloc, kNoHints);
  CHECK(again == block);
  free((void*)again);
}

static void try_resize(const char* name, Call* call, Word heap) {
  const int is_array = strstr(name, "calloc") || strstr(name, "allocn") || strstr(name, "allocarr");
  const Word alignment = strstr(name, "aligned") ? 256 : 0;
  const int is_jemalloc = strcmp(name, "rallocx") == 0;
  const Word zero_and_align_256 = 0x40 | 8;
  Word block = new_block();
  Word words[7] = {heap, block};
  Word* next = words + 2;
  if (is_array) *next++ = 1;
  Word* const size = next++;
  *next = is_jemalloc ? zero_and_align_256 : alignment;
  const Word* a = words + (heap == 0);
  if (!strstr(name, "new") && !strstr(name, "allocf")) {
    *size = (Word)1 << 62;
    CHECK(call(a[0], a[1], a[2], a[3], a[4], a[5]) == 0 && is_filled(block, kBytes, 7));
  }
  *size = kGrownBytes;
  const Word grown = call(a[0], a[1], a[2], a[3], a[4], a[5]);
  CHECK(is_filled(grown, kBytes, 7) && malloc_usable_size((void*)grown) >= kGrownBytes);
  if (is_jemalloc || strstr(name, "_at") || strstr(name, "offset")) CHECK(grown % 256 == 0);
  if (is_jemalloc || strstr(name, "recalloc") || strstr(name, "rezalloc")) {
    CHECK(is_filled(grown + kBytes, kGrownBytes - kBytes, 0));
  }
  check_freed(block);
  free((void*)grown);
}

/// What a function does, and where its arguments are, is told by its name.
static void try_call(const char* name, Call* call) {
  CHECK(call != NULL);
  Word (*const first_argument)(void) =
      dlsym(RTLD_DEFAULT, strstr(name, "mi_heap") ? "mi_heap_get_default"
                          : strstr(name, "_ZN22") ? "_ZN15MallocExtension8instanceEv"
                                                  : "none");
  const Word first = first_argument ? first_argument() : 0;
  const int through_pointer = strstr(name, "reallocarr") && !strstr(name, "reallocarray");
  if (!through_pointer && (strstr(name, "realloc") || strstr(name, "recalloc") ||
                           strstr(name, "rezalloc") || strstr(name, "rallocx"))) {
    return try_resize(name, call, first);
  }
  Word block = new_block();
  const Word usable = malloc_usable_size((void*)block);
  if (through_pointer) {
    CHECK((int)call((Word)&block, 2, kGrownBytes, 0, 0, 0) == 0 && is_filled(block, kBytes, 7));
  } else if (strstr(name, "free") || strstr(name, "delete") || strstr(name, "dallocx") ||
             strstr(name, "_Zd")) {
    const int is_sized = strstr(name, "size") || name[0] == 's' || strstr(name, "Pvm");
    const Word alignment = strstr(name, "align") ? 16 : 0;
    call(block, is_sized ? kBytes : alignment, alignment, 0, 0, 0);
    return check_freed(block);
  } else if (strstr(name, "expand")) {
    CHECK(call(block, usable, 0, 0, 0, 0) == block && call(block, usable + 1, 0, 0, 0, 0) == 0);
  } else if (strstr(name, "nallocx") || strstr(name, "good_size")) {
    CHECK(call(kBytes, 0, 0, 0, 0, 0) == usable);
  } else {
    const Word answer = first ? call(first, block, 0, 0, 0, 0)
                              : call(block, name[0] == 'x' ? kGrownBytes : 0, 0, 0, 0, 0);
    const int is_size = strstr(name, "ize") || strstr(name, "allocx");
    CHECK(is_size ? answer == usable : (char)answer == 1);
  }
  free((void*)block);
}

static void try_plugin(void* plugin) {
  CHECK(plugin != NULL);
  try_call("free", dlsym(plugin, "plugin_free"));
  try_call("size", dlsym(plugin, "plugin_size"));
  try_call("free", dlsym(plugin, "free"));
}

// This one is bound as the program starts, and the other at its first call.
void __libc_free(void* block);
void* __libc_realloc(void* block, size_t bytes);
static Word resize_lazily(Word block, Word bytes) {
  return (Word)__libc_realloc((void*)block, bytes);
}

static void try_c_library(void) {
  try_call("free", (Call*)__libc_free);
  try_call("realloc", (Call*)resize_lazily);
  try_call("free", dlvsym(RTLD_NEXT, "cfree", "GLIBC_2.2.5"));
  const Word block = new_block();
  CHECK(__libc_realloc((void*)block, 0) == NULL);
  check_freed(block);
  static char text[kGrownBytes];
  char* line = (char*)new_block();
  size_t room = kBytes;
  FILE* file = fmemopen(memset(text, 7, sizeof text), sizeof text, "r");
  CHECK(getline(&line, &room, file) == kGrownBytes && is_filled((Word)line, kGrownBytes, 7));
  // The look-up must still see who calls it.
  CHECK(dlsym(RTLD_NEXT, "malloc") == dlsym(RTLD_DEFAULT, "malloc"));
}

/// Makes one of jemalloc's queries by its name, or by the numbers for that.
static void query(const char* name, int by_mib, void* answer, Word answer_bytes, Word* blocks,
                  Word count) {
  Word mib[8];
  Word depth = 8;
  Call* translate = dlsym(RTLD_DEFAULT, "mallctlnametomib");
  CHECK((int)translate((Word)name, (Word)mib, (Word)&depth, 0, 0, 0) == 0);
  Call* call = dlsym(RTLD_DEFAULT, by_mib ? "mallctlbymib" : "mallctl");
  const Word words[] = {(Word)mib,
                        by_mib ? depth : (Word)name,
                        (Word)answer,
                        (Word)&answer_bytes,
                        (Word)blocks,
                        count * sizeof(Word),
                        0};
  const Word* a = words + !by_mib;
  CHECK((int)call(a[0], a[1], a[2], a[3], a[4], a[5]) == 0);
}

static void try_queries(int by_mib) {
  Word blocks[3] = {new_block(), other_site(kBytes, 0, 0, (Word)malloc, kNoHints), new_block()};
  unsigned arenas[2] = {77, 88};
  for (int i = 0; i < 2; ++i)
    query("arenas.lookup", by_mib, &arenas[i], sizeof *arenas, &blocks[i], 1);
  CHECK(arenas[0] == arenas[1]);
  // For each block: how many in its slab are free, how many fit, and the slab's size.
  Word slabs[3][3] = {0};
  query("experimental.utilization.batch_query", by_mib, slabs, sizeof slabs, blocks, 3);
  CHECK(slabs[1][1] > 1 && slabs[0][1] == slabs[1][1] && slabs[2][2] == slabs[1][2]);
  Word details[6] = {0};
  query("experimental.utilization.query", by_mib, details, sizeof details, blocks, 1);
  CHECK(details[2] == slabs[1][1] && is_filled(blocks[0], kBytes, 7));
  Word allocated = 0;
  query("thread.allocated", by_mib, &allocated, sizeof allocated, NULL, 0);
  CHECK(allocated >= kBytes);
}

int main(int argc, char** argv) {
  CHECK(argc > 1);
  const char* mode = argv[1];
  if (strcmp(mode, "dlsym") == 0) {
    void* library = dlopen(argv[2], RTLD_NOW | RTLD_NOLOAD);
    for (int i = 3; i < argc; ++i) try_call(argv[i], dlsym(library, argv[i]));
  }
  if (strcmp(mode, "probe") == 0) {
    for (int i = 2; i < argc; ++i) CHECK(dlsym(RTLD_DEFAULT, argv[i]) == NULL);
    new_block();
  }
  if (strcmp(mode, "deepbind") == 0) {
    void* plugin = dlopen(argv[2], RTLD_LAZY | RTLD_DEEPBIND);
    try_plugin(plugin);
    try_call("realloc", dlsym(plugin, "plugin_realloc"));
  }
  // More often than there are detours.
  for (int i = 0; i < 50 && strcmp(mode, "dlmopen") == 0; ++i) {
    void* plugin = dlmopen(LM_ID_NEWLM, argv[2], RTLD_NOW);
    try_plugin(plugin);
    dlclose(plugin);
  }
  if (strcmp(mode, "kept") == 0) try_call("free", *(Call**)dlsym(RTLD_DEFAULT, "kept_free"));
  if (strcmp(mode, "libc") == 0) try_c_library();
  for (int i = 0; i < 2 && strcmp(mode, "mallctl") == 0; ++i) try_queries(i);
  printf("pooled=%d", pooled_count);
}
