// Counts in restartable sequences (rseq), which lose counts unless the kernel can abort them.
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/rseq.h>

#include "subject.h"

enum { kThreads = 4, kSteps = 3000000, kMostCpus = 4096 };
static long counts[kMostCpus];

static void count_on_this_cpu(struct rseq* area) {
  __asm__ volatile(
      ".pushsection .data\n"
      ".balign 32\n"
      "9: .long 0, 0\n"
      ".quad 1f, 2f - 1f, 3f\n"
      ".popsection\n"
      "0: lea 9b(%%rip), %%rax\n"
      "mov %%rax, %[sequence]\n"
      "1: mov %[cpu], %%eax\n"
      "mov (%[counts], %%rax, 8), %%rdx\n"
      "inc %%rdx\n"
      "mov %%rdx, (%[counts], %%rax, 8)\n"
      "2: jmp 4f\n"
      ".long %c[signature]\n"
      "3: jmp 0b\n"
      "4:"
      : [sequence] "=m"(area->rseq_cs)
      : [cpu] "m"(area->cpu_id_start), [counts] "r"(counts), [signature] "i"(RSEQ_SIG)
      : "rax", "rdx", "memory", "cc");
}

static void* count(void* unused) {
  struct rseq* area = (struct rseq*)((char*)__builtin_thread_pointer() + __rseq_offset);
  for (int step = 0; step < kSteps; ++step) {
    if (__rseq_size > 0) {
      count_on_this_cpu(area);
    } else {
      __atomic_fetch_add(counts, 1, __ATOMIC_RELAXED);
    }
  }
  return unused;
}

int main(void) {
  printf("%lu\n", work(10000000));
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) REQUIRE(pthread_create(&threads[i], NULL, count, NULL) == 0);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  long total = 0;
  for (int cpu = 0; cpu < kMostCpus; ++cpu) total += counts[cpu];
  printf("%ld\n", total);
  return 0;
}
