// Saves the program's registers, calls the agent on a stack of its own, and restores them.
#include "agent.h"

namespace refprof::native {

static_assert(offsetof(ThreadState, registers) == 0 && offsetof(ThreadState, cursor) == 128 &&
              offsetof(ThreadState, agent_stack) == 136 && offsetof(ThreadState, self) == 144 &&
              offsetof(ThreadState, exit) == 152);

// popf is slow, so the direction flag, the overflow flag and the low flags are each set otherwise.
asm(R"(
  .section .agent_header, "ax"
header:
  .long refprof_agent_entry - header, refprof_guarded_load - header, after_load - header

  .globl refprof_guarded_load, refprof_agent_entry
  .hidden refprof_guarded_load
refprof_guarded_load:
  mov (%rdi), %rax
after_load:
  ret

  .balign 64
refprof_agent_entry:
  mov %rax, %gs:0;   mov %rcx, %gs:8;   mov %rdx, %gs:16;  mov %rbx, %gs:24
  mov %rsp, %gs:32;  mov %rbp, %gs:40;  mov %rsi, %gs:48;  mov %rdi, %gs:56
  mov %r8, %gs:64;   mov %r9, %gs:72;   mov %r12, %gs:96;  mov %r13, %gs:104
  mov %r14, %gs:112; mov %r15, %gs:120; mov %r11, %gs:128
  mov %gs:136, %rsp
  pushf
  mov (%rsp), %rbx
  test $0x400, %ebx
  jz 1f
  cld
1:
  mov %gs:144, %rdi
  mov %r10, %rsi
  call refprof_agent_main
  test $0x400, %ebx
  jz 2f
  std
2:
  mov %bl, %ah
  bt $11, %ebx
  setc %al
  add $0x7f, %al
  sahf
  mov %gs:0, %rax;   mov %gs:8, %rcx;   mov %gs:16, %rdx;  mov %gs:24, %rbx
  mov %gs:32, %rsp;  mov %gs:48, %rsi;  mov %gs:56, %rdi;  mov %gs:64, %r8
  mov %gs:72, %r9;   mov %gs:128, %r11
  jmp *%gs:152
  .text
)");

}  // namespace refprof::native
