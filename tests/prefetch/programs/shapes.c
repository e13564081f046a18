// Loops of the form a[f(b[i])], which are only read and never run. Each has a label at its target.
// rdi steps through b, rsi is a, rdx ends b, and r8 and r9 do not change.
#define SHAPE(name, before, target)                                              \
  __asm__(".text\n.p2align 8\n.cfi_startproc\n1: " before "\n" #name ": " target \
          "\n2: add $8, %rdi; cmp %rdi, %rdx; jne 1b; ret\n.cfi_endproc\n.fill 200, 1, 0xcc")
#define LOAD "mov (%rdi), %rax;"
#define SWITCH(second_case)                                                                      \
  "test %r8, %r8; jnz 3f; lea 4f(%rip), %rcx; movslq (%rcx, %r9, 4), %rax; add %rcx, %rax; jmp " \
  "*%rax;"                                                                                       \
  ".pushsection .rodata; 4: .long 3f - 4b, " second_case " - 4b; .popsection; 3:"
#define USE "add (%rsi, %rax, 8), %r11"

SHAPE(safe_gather, LOAD, USE);
SHAPE(safe_hash, LOAD "imul %r8, %rax; mov %rax, %rcx; shr $33, %rcx; xor %rcx, %rax", USE);
SHAPE(safe_division, LOAD "xor %edx, %edx; divq (%r8); mov %rdx, %rax", USE);
SHAPE(safe_reloaded_table, LOAD "mov (%r8), %rcx; mov 8(%rcx), %rsi", USE);
SHAPE(safe_after_branch, LOAD "test %rax, %rax; js 2f; and 8(%rsp), %rax", USE);
SHAPE(safe_through_call, LOAD "call 3f; jmp 4f; 3: xor %r8, %rax; ret; 4:", USE);

SHAPE(unsafe_second_level, LOAD "mov (%r8, %rax, 8), %rax", USE);
SHAPE(unsafe_load_after_branch, LOAD "test %r8, %r8; jz 2f; mov (%r8), %rsi", USE);
SHAPE(unsafe_pointer_after_store, LOAD "mov %r9, (%r8); mov (%r8), %rcx; mov (%rcx), %rsi", USE);
SHAPE(unsafe_newer_after_branch, LOAD "test %r8, %r8; jz 2f; crc32 %r9, %rax", USE);
SHAPE(unsafe_vector, LOAD "movq %rax, %xmm0; paddq %xmm0, %xmm0; movq %xmm0, %rax", USE);
SHAPE(unsafe_exchange, LOAD "xchg %rax, (%r8)", USE);
SHAPE(unsafe_live_flags, LOAD "adc %r8, %rax", USE);
SHAPE(unsafe_unknown_call, LOAD "call *%r8", USE);

// These are about where an entry can go. Each target is a 3-byte load at the head of a loop.
SHAPE(open_entry, "", LOAD "add %rax, %r11");
SHAPE(closed_by_jump, "test %r8, %r8; jz 3f", LOAD "3: add %rax, %r11");
SHAPE(closed_by_overlap, "test %r8, %r8; jz 3f; lock; 3:", "cmpxchg %rcx, 0x100(%rdi)");
SHAPE(closed_by_call, "", LOAD "call *%r8");
SHAPE(open_beside_table, SWITCH("2f"), LOAD "add %rax, %r11");
SHAPE(closed_by_table, SWITCH("5f"), LOAD "5: add %rax, %r11");
SHAPE(closed_by_unknown_jump, "test %r8, %r8; jnz 3f; jmp *%r9; 3:", LOAD "add %rax, %r11");
SHAPE(closed_by_stranger, "", LOAD "shared: add %rax, %r11");
__asm__(".text\njmp shared");
