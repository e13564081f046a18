// Runs code that it keeps rewriting. The argument says how: in-place, protect, remap, two-mappings
// or next-instruction.
#define _GNU_SOURCE
#include <sys/mman.h>
#include <unistd.h>

#include "subject.h"

enum { kPage = 4096, kVersions = 1000, kCalls = 10000 };
enum { kWritable = PROT_READ | PROT_WRITE, kRunnable = PROT_READ | PROT_EXEC };
typedef uint32_t Function(uint32_t* cell);

static unsigned char* map_page(void* place, int protection, int file) {
  const int kind = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
  void* page = mmap(place, kPage, protection, kind | (place != NULL ? MAP_FIXED : 0), file, 0);
  REQUIRE(page != MAP_FAILED);
  return page;
}

/// Versions differ in a constant, in an operation and in length.
static void emit(unsigned char* code, uint32_t version) {
  for (uint32_t i = 0; i < version % 3; ++i) *code++ = 0x90;  // nop
  *code++ = 0xb8;                                             // mov $version, %eax
  memcpy(code, &version, sizeof version);
  code += sizeof version;
  *code++ = version % 2 ? 0x03 : 0x33;  // add or xor (%rdi), %eax
  *code++ = 0x07;
  *code = 0xc3;  // ret
}

static void emit_self_changing(unsigned char* code) {
  const unsigned char bytes[] = {0xfe, 0x05, 1, 0, 0, 0,  // incb 1(%rip)
                                 0xb8, 0,    0, 0, 0,     // mov $0, %eax
                                 0x03, 0x07,              // add (%rdi), %eax
                                 0xc3};                   // ret
  memcpy(code, bytes, sizeof bytes);
}

int main(int argc, char** argv) {
  const int protects = is_chosen(argc, argv, "protect");
  const int changes_itself = is_chosen(argc, argv, "next-instruction");
  unsigned char* written = map_page(NULL, protects ? kWritable : kWritable | kRunnable, -1);
  unsigned char* run = written;
  if (is_chosen(argc, argv, "two-mappings")) {
    const int file = memfd_create("code", 0);
    REQUIRE(file >= 0 && ftruncate(file, kPage) == 0);
    written = map_page(NULL, kWritable, file);
    run = map_page(NULL, kRunnable, file);
  }
  Function* function = NULL;
  memcpy(&function, &run, sizeof function);

  static uint32_t cell;
  for (uint32_t version = 0; version < kVersions; ++version) {
    if (is_chosen(argc, argv, "remap")) map_page(run, kWritable | kRunnable, -1);
    if (protects) REQUIRE(mprotect(run, kPage, kWritable) == 0);
    changes_itself ? emit_self_changing(written) : emit(written, version);
    if (protects) REQUIRE(mprotect(run, kPage, kRunnable) == 0);
    for (int call = 0; call < (changes_itself ? 5 : kCalls); ++call)
      cell = function(&cell) * 33 + 1;
    printf("%u %lu\n", cell, work(10000));
  }
  return 0;
}
