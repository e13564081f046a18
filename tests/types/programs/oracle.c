// Implements the helpers of oracle.h.
#include "oracle.h"

#include <stdlib.h>
#include <string.h>

enum { kMaxBlocks = 100 };

static struct Block {
  const char* label;
  int line;
  void* address;
} blocks[kMaxBlocks];

static struct Block* block_of(const char* label) {
  for (struct Block* block = blocks; block < blocks + kMaxBlocks; ++block) {
    if (!block->label) block->label = label;
    if (strcmp(block->label, label) == 0) return block;
  }
  abort();
}

void* note_block(const char* label, int line, void* block) {
  *block_of(label) = (struct Block){label, line, block};
  return block;
}

void* noted(const char* label) { return block_of(label)->address; }

void expect(const char* kind, const void* address, const char* name, size_t size_bytes, int line) {
  printf("%s\t%s\t%lu\t%zu\t%d\n", kind, name, (unsigned long)address, size_bytes, line);
}

void expect_heap(const char* label, const char* kind, const char* name, size_t size_bytes) {
  expect(kind, block_of(label)->address, name, size_bytes, block_of(label)->line);
}

int opaque(int value) { return value; }

void expect_field(const char* name, long offset, size_t size_bytes, const char* declaration) {
  BYTES(name, offset, size_bytes, declaration);
}
