// Runs loops in the surroundings that a patch must survive, and prints what they compute.
// usage: subject MODE [ARGUMENT...]
#include <dlfcn.h>
#include <execinfo.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <random>
#include <string>
#include <thread>
#include <vector>

/// Walks a list with a known value in each other register and in the red zone. Returns their sum.
extern "C" long walk_with_full_registers(const void* node);
asm(R"(
.text
.type walk_with_full_registers, @function
walk_with_full_registers:
  .cfi_startproc
  .set .Lvalue, 1
  .irp it, rax, rcx, rdx, rsi, r8, r9, r10, r11
    mov $.Lvalue, %\it
    .set .Lvalue, .Lvalue * 3
  .endr
  .irp it, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movq %r11, %xmm\it
    mov %r10, -8 - 8 * \it(%rsp)
  .endr
1:
  mov (%rdi), %rdi
  test %rdi, %rdi
  jnz 1b
  .irp it, rcx, rdx, rsi, r8, r9, r10, r11
    add %\it, %rax
  .endr
  .irp it, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movq %xmm\it, %rcx
    add %rcx, %rax
    add -8 - 8 * \it(%rsp), %rax
  .endr
  ret
  .cfi_endproc
.size walk_with_full_registers, . - walk_with_full_registers
)");

namespace {

constexpr size_t kPageBytes = 4096;

struct Node {
  Node* next;
  long value;
};

std::vector<Node> nodes(20000);

Node* shuffled_list() {
  std::vector<Node*> order;
  order.reserve(nodes.size());
  for (Node& node : nodes) order.push_back(&node);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  Node* first = nullptr;
  for (long value = 0; Node * node : order) {
    *node = {first, ++value};
    first = node;
  }
  return first;
}

Node* const list = shuffled_list();

[[gnu::noinline]] long walk(const volatile Node* node) {
  long sum = 0;
  for (; node != nullptr; node = node->next) sum = sum * 3 % 1000003 + node->value;
  return sum;
}

const long kSumOfList = walk(list);

void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_NODEFER;
  sigaction(signal, &action, nullptr);
}

void tick_with(void (*handler)(int)) {
  handle(SIGALRM, handler);
  const itimerval often{{0, handler != SIG_IGN ? 1500 : 0}, {0, 1500}};
  setitimer(ITIMER_REAL, &often, nullptr);
}

std::atomic<int> wrong;

/// Threads come and go, a handler runs the same loop, and a child goes on with the parent's
/// history.
void in_company() {
  tick_with([](int) { wrong += walk(nodes.front().next) < 0 ? 1 : 0; });
  const auto work = [] {
    for (int lap = 0; lap < 8; ++lap) wrong += walk(list) != kSumOfList ? 1 : 0;
  };
  for (int generation = 0; generation < 10; ++generation) {
    const std::array<std::jthread, 3> threads{std::jthread(work), std::jthread(work),
                                              std::jthread(work)};
    const pid_t child = fork();
    work();
    if (child == 0) _exit(wrong);
    int status = 1;
    waitpid(child, &status, 0);
    wrong += status;
  }
  tick_with(SIG_IGN);
  std::printf("wrong %d\n", wrong.load());
}

void* unwinding_goal;
std::atomic<int> unwindings;

/// A handler must find its way from any instruction of a loop back to this function's caller.
[[gnu::noinline]] void unwind_everywhere() {
  unwinding_goal = __builtin_return_address(0);
  std::array<void*, 1> loads_the_unwinder{};
  backtrace(loads_the_unwinder.data(), 1);
  tick_with([](int) {
    std::array<void*, 64> calls{};
    backtrace(calls.data(), calls.size());
    wrong += std::ranges::count(calls, unwinding_goal) == 0 ? 1 : 0;
    ++unwindings;
  });
  while (unwindings < 150) wrong += walk_with_full_registers(list) == walk(list) ? 1 : 0;
  tick_with(SIG_IGN);
  std::printf("wrong %d\n", wrong.load());
}

struct Counted {
  ~Counted() { ++unwindings; }
};

[[gnu::noinline]] long walk_until_thrown(const Node* node, long last) {
  const Counted counted;
  long sum = 0;
  for (; node != nullptr; node = node->next) {
    if (node->value == last) throw sum;
    sum += node->value;
  }
  return sum;
}

/// From the loop itself, and from the handler of a fault in it.
void throw_from_loops() {
  handle(SIGSEGV, [](int) { throw -1L; });
  for (long last = 0; last < 6; ++last) {
    try {
      std::ranges::find(nodes, 1, &Node::value)->next = reinterpret_cast<Node*>(8);
      last % 2 == 0 ? walk(list) : walk_until_thrown(list, last);
    } catch (long thrown) {
      std::printf("%ld %d\n", thrown, unwindings.load());
    }
  }
}

[[gnu::noinline]] long gather(const long* table, const volatile unsigned* keys, size_t count,
                              unsigned size) {
  long sum = 0;
  for (size_t at = 0; at < count; ++at) sum += table[keys[at] % size];
  return sum;
}

[[gnu::noinline]] long gather_backwards(const long* table, const volatile int* keys, long count,
                                        int size) {
  long sum = 0;
  while (count-- > 0) {
    const int key = keys[count];
    if (key > 0) sum += table[key % size];
  }
  return sum;
}

/// The keys lie between pages that fault, and some would overflow a division that they never reach.
void gather_at_the_edges() {
  auto* pages = static_cast<char*>(
      mmap(nullptr, 4 * kPageBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + kPageBytes, 2 * kPageBytes, PROT_READ | PROT_WRITE);
  constexpr long kCount = 2 * kPageBytes / sizeof(int);
  auto* keys = reinterpret_cast<int*>(pages + kPageBytes);
  std::vector<long> table(1000);
  std::mt19937 random(1);
  std::ranges::generate(table, random);
  std::generate_n(keys, kCount, [&] { return static_cast<int>(random()); });
  for (unsigned size = 1000; size > 900; --size) {
    std::printf("%ld %ld\n", gather(table.data(), reinterpret_cast<unsigned*>(keys), kCount, size),
                gather_backwards(table.data(), keys, kCount, static_cast<int>(size)));
  }
  std::fill_n(keys, kCount, INT32_MIN);
  for (const volatile int size : {0, -1})
    std::printf("%ld\n", gather_backwards(table.data(), keys, kCount, size));
}

/// The code that belongs to no file.
int count_copies() {
  std::ifstream maps("/proc/self/maps");
  int copies = 0;
  for (std::string line; std::getline(maps, line);)
    copies += line.ends_with(" 0 ") && line.find("r-xp") != line.npos ? 1 : 0;
  return copies;
}

/// On standard error it says whether the plugin's code was changed, and whether copies pile up.
void load_again_and_again(const char* path) {
  std::vector<int> copies;
  for (int load = 0; load < 20; ++load) {
    void* plugin = dlopen(path, RTLD_NOW);
    auto* sum = reinterpret_cast<long (*)(const Node*)>(dlsym(plugin, "sum_of_list"));
    std::printf("%ld\n", sum(list));
    if (load == 19 && std::memchr(reinterpret_cast<void*>(sum), 0xe9, 40) != nullptr)
      std::fputs("patched\n", stderr);
    copies.push_back(count_copies());
    dlclose(plugin);
  }
  if (copies.back() > copies.front() + 1) std::fputs("copies pile up\n", stderr);
}

/// Becomes another command, for which `mprotect` cannot make code.
void forbid_new_code(char** command) {
  std::array<sock_filter, 6> steps{
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
       BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mprotect, 0, 3),
       BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
       BPF_JUMP(BPF_JMP | BPF_JSET, PROT_EXEC, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
       BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{steps.size(), steps.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) execvp(command[0], command);
}

/// Whether the system has been asked for huge pages there.
bool is_advised(const void* place) {
  std::ifstream maps("/proc/self/smaps");
  bool is_inside = false;
  for (std::string line; std::getline(maps, line);) {
    char* start = nullptr;
    char* end = nullptr;
    if (std::sscanf(line.c_str(), "%p-%p ", &start, &end) == 2)
      is_inside = start <= place && place < end;
    if (is_inside && line.starts_with("VmFlags:")) return line.find(" hg") != line.npos;
  }
  return false;
}

std::array<char, 16 << 20> global_table;

void tell_of_huge_pages() {
  const std::vector<char> large(16 << 20);
  std::vector<std::string> small(40000);
  for (std::string& it : small) it.resize(1000);
  std::printf("global %d, large %d, small %d\n", is_advised(&global_table[8 << 20]),
              is_advised(&large[8 << 20]), is_advised(small.back().data()));
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "company") in_company();
  if (mode == "unwinding") unwind_everywhere();
  if (mode == "exceptions") throw_from_loops();
  if (mode == "edges") gather_at_the_edges();
  if (mode == "plugin") load_again_and_again(argv[2]);
  if (mode == "forbid") forbid_new_code(argv + 2);
  if (mode == "huge") tell_of_huge_pages();
  for (int lap = 0; lap < 20 && mode == "registers"; ++lap)
    std::printf("%ld\n", walk_with_full_registers(list));
}
