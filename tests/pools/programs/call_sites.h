// Calls of the allocator whose return addresses have symbols, and whose registers and stack words
// are set by the test, whatever the compiler does. Include it once in a module.
#pragma once

#include <stdint.h>

typedef uintptr_t Word;
/// Calls `function(a, b, c)` with the 16 owner hints in their places.
typedef Word Site(Word a, Word b, Word c, Word function, const Word* hints);

#ifdef __cplusplus
extern "C" {
#endif
/// Each NAME returns to NAME_return. `via_a` and `via_b` call `site`, and their return addresses
/// are then at sp+144. `outer` calls `via_a`, and its own is at sp+160.
Site site, other_site, via_a, via_b, outer;
/// Null without the preloaded library.
int refprof_is_pooled(Word block) __attribute__((weak));
#ifdef __cplusplus
}
#endif

static const Word kNoHints[16] = {0};

static inline int is_pooled(Word block) {
  int (*ask)(Word) = refprof_is_pooled;
#ifndef __PIC__
  // Code at a fixed address would get the null that the linker saw.
  __asm__(".weak refprof_is_pooled; mov refprof_is_pooled@GOTPCREL(%%rip), %0" : "=r"(ask));
#endif
  return ask && ask(block);
}

__asm__(
    ".pushsection .text\n"
    ".macro define_site name\n"
    "  .globl \\name; .hidden \\name; \\name: .cfi_startproc\n"
    "  .irp saved, rbx, rbp, r12, r13, r14, r15\n"
    "    push %\\saved; .cfi_adjust_cfa_offset 8; .cfi_rel_offset \\saved, 0\n"
    "  .endr\n"
    "  sub $88, %rsp; .cfi_adjust_cfa_offset 88\n"
    "  .irp loaded, rbx, rbp, r12, r13, r14, r15\n"
    "    mov (%r8), %\\loaded; add $8, %r8\n"
    "  .endr\n"
    "  .irp at, 0, 8, 16, 24, 32, 40, 48, 56, 64, 72\n"
    "    mov \\at(%r8), %rax; mov %rax, \\at(%rsp)\n"
    "  .endr\n"
    "  call *%rcx\n"
    "\\name\\()_return: add $88, %rsp\n"
    "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret; .cfi_endproc\n"
    ".endm\n"
    ".macro define_caller name, callee\n"
    "  .globl \\name; .hidden \\name; \\name: push %rax; call \\callee\n"
    "\\name\\()_return: pop %rcx; ret\n"
    ".endm\n"
    "define_site site; define_site other_site\n"
    "define_caller via_a, site; define_caller via_b, site; define_caller outer, via_a\n"
    ".popsection");
