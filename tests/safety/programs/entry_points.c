// entry_points NAME:SHAPE...: calls functions of the allocator that it is run with, while a block
// of kMarkBytes lives. It prints the allocations and frees that they make, as `dump` does in CSV.
//
// A shape has a letter for each argument, then '>' and one for the result.
//   Arguments: h a heap, p an earlier block, s a size, c a count, a an alignment, 0 zero, t a text,
//   d a folder, e the name of a variable, w a text of 16-bit characters, r a place for the block,
//   q one that holds an earlier block.
//   Results: b a block, n the new size of the earlier block, - none.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMarkBytes = 7777, kBytes = 48, kCount = 3, kMostCalls = 256 };

typedef size_t (*Function)(size_t, size_t, size_t, size_t, size_t, size_t);

static char rows[1 << 16];
static char* end_of_rows = rows;
static size_t heap;

static void note(char operation, size_t block, size_t bytes) {
  end_of_rows += sprintf(end_of_rows, "%c,%#zx,%zu\n", operation, block, bytes);
}

static size_t allocate(void) {
  const size_t block = (size_t)malloc(kBytes);
  note('A', block, kBytes);
  return block;
}

static void call(Function function, const char* shape) {
  static const unsigned short kWideText[] = {'a', 0x100, 'b', 0};
  size_t words[6] = {0};
  size_t old = 0;
  size_t stored = 0;
  size_t bytes = 1;
  int is_stored = 0;
  for (size_t* word = words; *shape != '>'; ++shape, ++word) {
    if (*shape == 'h') *word = heap;
    if (*shape == 'p') *word = old = allocate();
    if (*shape == 's') bytes *= * word = kBytes;
    if (*shape == 'c') bytes *= * word = kCount;
    if (*shape == 'a') *word = 16;
    if (*shape == 't') *word = (size_t) "/tmp/", bytes = 6;
    if (*shape == 'd') *word = (size_t) "/", bytes = 2;
    if (*shape == 'e') *word = (size_t) "LETTERS", bytes = 4;
    if (*shape == 'w') *word = (size_t)kWideText, bytes = sizeof kWideText;
    if (*shape == 'q') stored = old = allocate();
    if (*shape == 'r' || *shape == 'q') *word = (size_t)&stored, is_stored = 1;
  }
  const size_t result = function(words[0], words[1], words[2], words[3], words[4], words[5]);
  if (old != 0) note('F', old, kBytes);
  if (shape[1] == 'b') note('A', is_stored ? stored : result, bytes);
  if (shape[1] == 'n') note('A', old, result);
}

/// One block comes from the heap by name, and one because it is the default.
static void end_a_heap(const Function* calls, int destroys) {
  const size_t own = calls[0](0, 0, 0, 0, 0, 0);
  const size_t named = calls[1](own, kBytes, 0, 0, 0, 0);
  note('A', named, kBytes);
  const size_t usual = calls[2](own, 0, 0, 0, 0, 0);
  const size_t unnamed = allocate();
  calls[2](usual, 0, 0, 0, 0, 0);
  allocate();
  calls[3 + destroys](own, 0, 0, 0, 0, 0);
  if (destroys) note('F', named, kBytes), note('F', unnamed, kBytes);
}

static Function find(const char* name) { return (Function)dlsym(RTLD_DEFAULT, name); }

int main(int count, char** arguments) {
  static Function functions[kMostCalls];
  static const char* shapes[kMostCalls];
  setenv("LETTERS", "abc", 1);
  for (int i = 1; i < count; ++i) {
    shapes[i] = arguments[i];
    functions[i] = find(strsep((char**)&shapes[i], ":"));
    if (functions[i] == NULL) return fprintf(stderr, "there is no %s\n", arguments[i]) > 0;
  }
  const Function heap_calls[] = {find("mi_heap_new"), find("mi_heap_malloc"),
                                 find("mi_heap_set_default"), find("mi_heap_delete"),
                                 find("mi_heap_destroy")};
  if (heap_calls[0] != NULL) heap = heap_calls[0](0, 0, 0, 0, 0, 0);

  void* volatile mark = malloc(kMarkBytes);
  for (int i = 1; i < count; ++i) call(functions[i], shapes[i]);
  for (int destroys = 0; heap != 0 && destroys < 2; ++destroys) end_a_heap(heap_calls, destroys);
  free(mark);
  fputs(rows, stdout);
  return 0;
}
