// Runs instructions that are hard to copy: those with implicit operands, segments or short jumps,
// and those that rely on the flags, the red zone or the return address.
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "subject.h"

enum { kWords = 32 };
static _Alignas(16) uint64_t words[kWords];

/// The code finds a value in rax and the words at rbx, and leaves a value in rax.
#define RUN(code)                \
  __asm__ volatile("" code       \
                   : "+a"(value) \
                   : "b"(words)  \
                   : "rcx", "rdx", "rsi", "rdi", "r11", "cc", "memory")

static uint64_t run_all(uint64_t value) {
  RUN("mov $8, %%ecx; clc; 1: adc %%rax, (%%rbx,%%rcx,8); loop 1b; jrcxz 2f; not %%rax; 2:");
  RUN("mov %%rax, -128(%%rsp); xor 8(%%rbx), %%rax; jmp 1f; 1: add -128(%%rsp), %%rax");
  RUN("lea 64(%%rbx), %%rsi; lea 72(%%rbx), %%rdi; mov $5, %%ecx; std; rep movsq; cld");
  RUN("mov %%rbx, %%rdi; mov $64, %%ecx; repne scasb; add %%rcx, %%rax");
  RUN("mov %%rbx, %%rsi; lea 8(%%rbx), %%rdi; mov $16, %%ecx; repe cmpsb; adc %%rcx, %%rax");
  RUN("xlat; movzbl %%al, %%ecx; btc %%rcx, 32(%%rbx); rcl $1, %%rax");
  RUN("lock xadd %%rax, 16(%%rbx); xchg %%rax, 24(%%rbx); lock cmpxchg %%rax, 40(%%rbx)");
  RUN("add %%gs:16, %%rax; mov $24, %%ecx; xor %%rax, %%gs:(%%rcx)");
  RUN("call 1f; 1: pop %%rcx; lea 1b(%%rip), %%rdx; sub %%rdx, %%rcx; add %%rcx, %%rax");
  RUN("lea 1f(%%rip), %%rcx; push %%rcx; ret; ud2; 1: push 8(%%rbx); pop 80(%%rbx)");
  RUN("push %%rax; call 1f; jmp 2f; 1: add 8(%%rsp), %%rax; ret $8; 2:");
  RUN("cmp (%%rbx), %%rax; pushf; cmovb 48(%%rbx), %%rax; popf; adc $1, %%rax");
  RUN("jmp 1f + 1; 1: lock incq 56(%%rbx); add 2f(%%rip), %%rax; jmp 3f; 2: .quad 12345; 3:");
  return value;
}

int main(void) {
  REQUIRE(syscall(SYS_arch_prctl, ARCH_SET_GS, words) == 0);
  uint64_t value = 1;
  for (int round = 0; round < 200000; ++round) {
    value = run_all(value) + work(20);
    if (round % 1000 != 0) continue;
    // A system call leaves the address of the next instruction in rcx.
    RUN("mov %%rax, %%rdx; mov $39, %%eax; syscall; 1: lea 1b(%%rip), %%rax; sub %%rcx, %%rax;"
        "add %%rdx, %%rax");
    printf("%lu\n", (unsigned long)value);
  }
  return 0;
}
