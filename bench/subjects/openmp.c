// Runs OpenMP's loops, reductions and tasks, whose threads spin between them.
#include "subject.h"

enum { kCells = 1 << 18, kSweeps = 40 };
static uint32_t grids[2][kCells];

static unsigned long tree_sum(const uint32_t* cells, int count) {
  unsigned long left = 0;
  if (count <= 1024) {
    for (int i = 0; i < count; ++i) left += cells[i];
    return left;
  }
#pragma omp task shared(left)
  left = tree_sum(cells, count / 2);
  const unsigned long right = tree_sum(cells + count / 2, count - count / 2);
#pragma omp taskwait
  return left + right;
}

int main(void) {
  unsigned long sum = 0;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    const uint32_t* from = grids[sweep % 2];
    uint32_t* to = grids[1 - sweep % 2];
#pragma omp parallel for num_threads(2) schedule(dynamic, 4096) reduction(+ : sum)
    for (int i = 1; i < kCells - 1; ++i) {
      to[i] = (from[i - 1] + from[i] * 3 + from[i + 1] + (uint32_t)i) % 1000003;
      sum += to[i];
    }
  }
#pragma omp parallel num_threads(3)
#pragma omp single
  printf("%lu %lu\n", sum, tree_sum(grids[0], kCells));
  return 0;
}
