// Shows which allocator GLib chose, by how closely its small blocks lie.
#include "subject.h"

// Declaring these spares the headers' package.
void* g_slice_alloc(size_t bytes);
void g_slice_free1(size_t bytes, void* block);

enum { kBlocks = 50000, kBytes = 16 };
static char* blocks[kBlocks];

int main(void) {
  for (int round = 0; round < 20; ++round) {
    int adjacent = 0;
    for (int i = 0; i < kBlocks; ++i) {
      blocks[i] = g_slice_alloc(kBytes);
      blocks[i][0] = 1;
      adjacent += i > 0 && labs(blocks[i] - blocks[i - 1]) == kBytes;
    }
    printf("most are adjacent: %d\n", adjacent > kBlocks / 2);
    for (int i = 0; i < kBlocks; ++i) g_slice_free1(kBytes, blocks[i]);
  }
  return 0;
}
