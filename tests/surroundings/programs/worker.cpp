// Does the work that its first argument names, and checks that nothing disturbs it.
#include <immintrin.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <thread>
#include <vector>

extern "C" [[gnu::noinline]] void mark(volatile int* place) { *place = 1; }

namespace {

void require(bool holds) {
  if (!holds) abort();
}

/// Each block is marked 100 times.
[[gnu::noinline]] void churn(int blocks) {
  for (int count = 0; count < blocks; ++count) {
    auto* block = static_cast<int*>(malloc(52));
    for (int turn = 0; turn < 100; ++turn) mark(block);
    free(block);
  }
}

/// Works in two threads and waits in a third, until its input ends.
void serve() {
  static std::atomic<bool> must_end;
  const auto work = [] {
    while (!must_end) churn(100), usleep(100);
  };
  std::thread first(work);
  std::thread second(work);
  const int events = epoll_create1(0);
  epoll_event input{EPOLLIN};
  epoll_ctl(events, EPOLL_CTL_ADD, STDIN_FILENO, &input);
  std::printf("ready %d\n", getpid());
  std::fflush(stdout);
  require(epoll_wait(events, &input, 1, -1) == 1);
  must_end = true;
  first.join();
  second.join();
}

/// One thread allocates each block, another marks it, and the first frees it.
void pass_blocks() {
  static std::atomic<int*> passed;
  constexpr int kBlocks = 2000;
  std::thread user([] {
    for (int count = 0; count < kBlocks; ++count) {
      while (passed == nullptr) std::this_thread::yield();
      mark(passed);
      passed = nullptr;
    }
  });
  for (int count = 0; count < kBlocks; ++count) {
    auto* block = static_cast<int*>(malloc(52));
    passed = block;
    while (passed != nullptr) std::this_thread::yield();
    free(block);
  }
  user.join();
}

/// Large writes to a pipe must be whole, also under a timer whose signal is ignored.
void write_much() {
  std::signal(SIGALRM, SIG_IGN);
  const itimerval often{{0, 500}, {0, 500}};
  setitimer(ITIMER_REAL, &often, nullptr);
  int ends[2];
  require(pipe(ends) == 0);
  static char sent[1 << 22];
  for (size_t at = 0; at < sizeof sent; ++at) sent[at] = static_cast<char>(at % 251);
  std::thread reader([&] {
    char block[4096];
    ssize_t size = 0;
    for (size_t at = 0; (size = read(ends[0], block, sizeof block)) > 0; at += size)
      require(block[0] == sent[at % sizeof sent]);
  });
  const iovec halves[] = {{sent, sizeof sent / 2}, {sent + sizeof sent / 2, sizeof sent / 2}};
  for (int round = 0; round < 10; ++round) {
    require(write(ends[1], sent, sizeof sent) == sizeof sent);
    require(writev(ends[1], halves, 2) == sizeof sent);
  }
  close(ends[1]);
  reader.join();
}

/// From here on it dies of any system call that the recorder might add.
void restrict_itself() {
  sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_memfd_create, 2, 0),
                         BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mremap, 1, 0),
                         BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
                         BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)};
  const sock_fprog filter{std::size(steps), steps};
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

/// Waits in both ways for another thread, and then makes 1,000 references that are no waiting.
extern "C" [[gnu::noinline]] void spin_twice(const volatile int* turn) {
  asm volatile(
      "1: cmpl $0, (%0); je 1b; 2: pause; mov (%0), %%eax; cmp $1, %%eax; je 2b;"
      "mov $1000, %%ecx; 3: add (%0), %%eax; dec %%ecx; jnz 3b"
      :
      : "r"(turn)
      : "rax", "rcx", "memory");
}

void take_turns() {
  static volatile int turn;
  std::thread other([] {
    for (int count = 1; count <= 2; ++count) {
      usleep(20'000);
      turn = count;
    }
  });
  spin_twice(&turn);
  other.join();
}

alignas(64) int table[1024];

/// Five active elements of a gather, and three of a masked store that lie in two lines.
extern "C" [[gnu::noinline, gnu::target("avx2")]] void gather_8() {
  const __m256i mask = _mm256_setr_epi32(-1, 0, -1, -1, 0, -1, 0, -1);
  __m256i values{};
  asm volatile("vmovdqa %2, %%ymm9; vpgatherdd %%ymm9, (%3, %1, 4), %0"
               : "+&x"(values)
               : "x"(_mm256_setr_epi32(0, 1, 20, -3, 4, 500, 6, 7)), "x"(mask), "r"(table + 8)
               : "xmm9", "memory");
  asm volatile("vpmaskmovd %0, %1, (%2)" : : "x"(values), "x"(mask), "r"(table + 13) : "memory");
}

/// The same with mask registers, a scatter, and a high vector register.
extern "C" [[gnu::noinline, gnu::target("avx512f")]] void gather_16() {
  asm volatile(
      "vmovdqa32 %0, %%zmm25; mov $0xad, %%eax; kmovw %%eax, %%k3; kmovw %%eax, %%k2;"
      "vpscatterdd %%zmm25, (%1, %%zmm25, 4) %{%%k3%}; vmovdqu32 (%2), %%zmm25 %{%%k2%}"
      :
      : "v"(_mm512_setr_epi32(0, 1, 20, -3, 4, 500, 6, 7, 0, 0, 0, 0, 0, 0, 0, 0)), "r"(table + 8),
        "r"(table + 13)
      : "rax", "xmm25", "k2", "k3", "memory");
}

/// With the alignment check on, as the JVM has it for a moment, and then one trap for each of
/// three instructions.
void set_odd_flags() {
  static volatile int traps;
  asm volatile(
      "sub $128, %%rsp; pushf; pushf; orl $0x40000, (%%rsp); popf; movl $1, %0; movl $2, %0; popf;"
      "add $128, %%rsp"
      : "=m"(table[0]));
  std::signal(SIGTRAP, [](int) { traps = traps + 1; });
  asm volatile(
      "sub $128, %%rsp; pushf; pushf; orl $0x100, (%%rsp); popf; movl $1, %0; nop; popf; add $128, "
      "%%rsp"
      : "=m"(table[0]));
  require(traps == 3);
}

}  // namespace

int main(int, char** arguments) {
  const std::string_view work = arguments[1];
  if (work == "churn") churn(std::atoi(arguments[2]));
  if (work == "restricted") restrict_itself();
  if (work == "serve" || work == "restricted") serve();
  if (work == "spin") take_turns();
  if (work == "pass") pass_blocks();
  if (work == "write") write_much();
  if (work == "gather_8") gather_8();
  if (work == "gather_16") gather_16();
  if (work == "flags") set_odd_flags();
  if (work == "gs") asm volatile("syscall" : : "a"(158), "D"(0x1001), "S"(table) : "rcx", "r11");
  if (work == "gs") asm volatile("movl $1, %gs:0");
  std::printf("done %d\n", table[0]);
}
