// Handles the text in $PASSWORD and the number in $ACCOUNT, and loads words that point into memory
// of every kind. It prints each such word as "kept WORD" or "dropped WORD".

#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile unsigned long word;

static void load(const char* fate, const void* value) {
  word = (unsigned long)value;
  printf("%s %#lx\n", fate, word);
}

static char* map(unsigned long address, size_t bytes, int access) {
  return mmap((void*)address, bytes, access,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
}

__attribute__((noinline)) void log_in(const char* password, unsigned long account) {
  char copy[48] = {0};
  memcpy(copy, password, strnlen(password, sizeof copy));
  void* volatile session = malloc(24);
  word = account;
  __asm__ volatile("" : : "r"(copy), "r"(word) : "memory");
  free(session);
}

int main(void) {
  const char* password = getenv("PASSWORD");
  const char* account = getenv("ACCOUNT");
  if (password == NULL || account == NULL) return 2;
  log_in(password, strtoul(account, NULL, 10));

  // Each word is an odd distance into its page, so that nothing else loads the same.
  static char global[64];
  char local[64];
  load("kept", global + 1);
  load("kept", local + 3);
  char* block = malloc(64);
  load("kept", block + 5);
  char* grown = sbrk(1 << 16);
  load("kept", grown + 60007);
  sbrk(-(1 << 16));
  load("dropped", grown + 60009);

  char* high = map(0x7e0000000000, 4096, PROT_READ | PROT_WRITE);
  load("kept", high + 4095);
  load("dropped", high + 4097);
  load("dropped", high + 7 + (1UL << 47));
  char* moved = mremap(high, 4096, 8192, MREMAP_MAYMOVE | MREMAP_FIXED, (void*)0x7d0000000000);
  load("dropped", high + 9);
  load("kept", moved + 11);
  load("kept", moved + 4099);

  const size_t huge_bytes = 3UL << 30;
  char* huge = map(0xc000000000, huge_bytes, PROT_NONE);
  load("dropped", huge + 13);
  mprotect(huge, huge_bytes, PROT_READ);
  munmap(huge + (1UL << 30), 4096);
  load("kept", huge + 15);
  load("dropped", huge + (1UL << 30) + 17);
  load("kept", huge + (1UL << 30) + 4099);
  munmap(huge, huge_bytes);
  load("dropped", huge + (2UL << 30) + 19);
  return 0;
}
