// Allocates 777 bytes with main+1 to main+6 in the callee-saved registers. The stack has main+7,
// and then the numbers 8, 8, 9 and 0.

__asm__(
    ".text\n"
    ".globl main\n"
    "main:\n"
    "  push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
    "  lea main+1(%rip), %rbx; lea main+2(%rip), %rbp; lea main+3(%rip), %r12\n"
    "  lea main+4(%rip), %r13; lea main+5(%rip), %r14; lea main+6(%rip), %r15\n"
    "  push $0; push $9; push $8; push $8; lea main+7(%rip), %rax; push %rax\n"
    "  mov $777, %rdi\n"
    "  call malloc@PLT\n"
    "  add $40, %rsp\n"
    "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
    "  xor %eax, %eax\n"
    "  ret\n");
