// Recovers from its own faults. The argument says how: retry, jump, skip or overflow.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "subject.h"

enum { kPage = 4096, kPages = 16, kRounds = 300 };
static _Alignas(kPage) volatile char pages[kPages][kPage];
static sigjmp_buf recovery;
static volatile unsigned long digest;

static void note(unsigned long value) { digest = digest * 31 + value; }

static void protect(volatile char* start, size_t bytes, int protection) {
  mprotect((char*)start, bytes, protection);
}

static void unprotect_page(int number, siginfo_t* info, void* context) {
  (void)number, (void)context;
  const long offset = (char*)info->si_addr - (char*)pages;
  note(offset / kPage);
  protect(pages[offset / kPage], kPage, PROT_READ | PROT_WRITE);
}

static void jump_out(int number, siginfo_t* info, void* context) {
  (void)context;
  note(number == SIGFPE ? info->si_code : 0);
  siglongjmp(recovery, number);
}

/// The faulting code keeps the address of its instruction in rsi, and where to go on in rdi.
static void skip_instruction(int number, siginfo_t* info, void* context) {
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  note(number);
  note(registers[REG_RIP] - registers[REG_RSI]);
  if (number == SIGILL || number == SIGFPE) note((greg_t)info->si_addr - registers[REG_RSI]);
  note(registers[REG_RAX] + registers[REG_RCX] * 3 + registers[REG_RDX] * 5);
  note(registers[REG_EFL] & 1);
  registers[REG_RAX] = number;
  registers[REG_RIP] = registers[REG_RDI];
}

#define SKIP(instruction)                                                                      \
  do {                                                                                         \
    long result = 11;                                                                          \
    __asm__ volatile("lea 1f(%%rip), %%rsi; lea 2f(%%rip), %%rdi; stc; 1: " instruction "; 2:" \
                     : "+a"(result)                                                            \
                     : "c"(0L), "d"(13L), [page] "m"(pages[0][0])                              \
                     : "rsi", "rdi", "cc", "memory");                                          \
    note(result);                                                                              \
  } while (0)

static void fault_and_skip(void) {
  SKIP("mov (%%rcx), %%rax");
  SKIP("add %%al, %[page]");
  SKIP("jmp *(%%rcx)");
  SKIP("call *8(%%rcx)");
  SKIP("div %%rcx");
  SKIP("ud2");
  SKIP("int3");
  SKIP("hlt");
}

static void fault_and_retry(int round) {
  for (int page = 0; page < kPages / 2; ++page) note(++pages[page][round]);
  volatile char* to = pages[kPages / 2];
  size_t bytes = kPages / 2 * kPage - round;
  __asm__ volatile("rep stosb" : "+D"(to), "+c"(bytes) : "a"(round) : "memory");
  note(pages[kPages - 1][kPage / 2]);
}

static long descend(long depth) {
  volatile char frame[512];
  frame[0] = (char)depth;
  return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void fault_and_jump(int round, int overflows) {
  static volatile int zero;
  if (sigsetjmp(recovery, 1) != 0) return;
  note(overflows ? descend(0) : round % 2 ? pages[1][round] : round / zero);
}

int main(int argc, char** argv) {
  const int retries = is_chosen(argc, argv, "retry");
  const int skips = is_chosen(argc, argv, "skip");
  static char handler_stack[1 << 16];
  const stack_t stack = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
  const struct rlimit stack_limit = {1 << 20, 1 << 20};
  REQUIRE(sigaltstack(&stack, NULL) == 0 && setrlimit(RLIMIT_STACK, &stack_limit) == 0);
  struct sigaction action = {.sa_flags = SA_SIGINFO | (retries ? 0 : SA_ONSTACK)};
  action.sa_sigaction = retries ? unprotect_page : skips ? skip_instruction : jump_out;
  const int numbers[] = {SIGSEGV, SIGFPE, SIGILL, SIGTRAP};
  for (int i = 0; i < 4; ++i) sigaction(numbers[i], &action, NULL);

  for (int round = 0; round < kRounds; ++round) {
    note(work(100000));
    protect(pages[0], sizeof pages, PROT_NONE);
    if (retries) {
      fault_and_retry(round);
    } else if (skips) {
      fault_and_skip();
    } else {
      fault_and_jump(round, is_chosen(argc, argv, "overflow"));
    }
    printf("%lu\n", digest);
  }
  return 0;
}
