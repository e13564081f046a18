// Runs the scenario that its first argument names, and prints the numbers a test needs to know.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#include <cfenv>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

/// Its first instruction is its only store.
extern "C" void store_word(uint32_t* place);
asm(".text; .globl store_word; store_word: movl $1, (%rdi); ret");

namespace {

constexpr size_t kCellCount = 1000;
alignas(64) uint32_t cells[kCellCount];
const char* argument;

template <typename... Values>
void print(Values... values) {
  (printf("%lu\n", (unsigned long)values), ...);
  fflush(stdout);
}

void walk(size_t steps) {
  for (size_t i = 0; i < steps; ++i) store_word(&cells[i * 7 % kCellCount]);
}

/// Long enough to go round the ring several times.
void long_walk() { walk(500'000); }

void* announce(void* block, size_t size) {
  print(block, size);
  return block;
}

void allocate_in_every_way() {
  constexpr std::align_val_t kAligned{64};
  free(announce(malloc(1), 1));
  free(announce(calloc(2, 3), 6));
  free(announce(realloc(announce(realloc(nullptr, 7), 7), 5000), 5000));
  free(announce(reallocarray(announce(malloc(8), 8), 3, 3), 9));
  free(announce(aligned_alloc(64, 128), 128));
  free(announce(memalign(64, 10), 10));
  free(announce(valloc(11), 11));
  void* block = nullptr;
  if (posix_memalign(&block, 64, 12) == 0) free(announce(block, 12));
  operator delete(announce(operator new(13), 13));
  operator delete[](announce(operator new[](14), 14));
  operator delete(announce(operator new(15, std::nothrow), 15), std::nothrow);
  operator delete[](announce(operator new[](16, kAligned), 16), kAligned);
  operator delete(announce(operator new(17, kAligned, std::nothrow), 17), kAligned);
  // None of these allocates or frees.
  const volatile size_t too_much = SIZE_MAX / 2;
  block = announce(malloc(sizeof(int)), sizeof(int));
  new (block) int;
  free(nullptr);
  if (malloc(too_much) != nullptr || realloc(block, too_much) != nullptr) abort();
}

void throw_from_new() {
  const volatile size_t too_much = SIZE_MAX / 2;
  try {
    operator delete(operator new(too_much));
  } catch (const std::bad_alloc&) {
    walk(10);
  }
}

void* wrapper(size_t size) { return malloc(size); }
void* first_caller() { return wrapper(1001); }
void* second_caller() { return wrapper(1002); }

void allocate_through_wrapper() {
  for (int i = 0; i < 50'000; ++i) {
    free(first_caller());
    free(second_caller());
  }
  print(wrapper, first_caller, second_caller);
}

void run_threads() {
  constexpr size_t kStackBytes = 64 * 1024;
  void* stack = malloc(kStackBytes);
  pthread_attr_t on_heap;
  pthread_attr_init(&on_heap);
  pthread_attr_setstack(&on_heap, stack, kStackBytes);
  const auto body = [](void*) -> void* {
    const int local = 0;
    walk(10);
    print(&local);
    return nullptr;
  };
  const pthread_attr_t* const all_attributes[] = {nullptr, nullptr, &on_heap};
  for (const pthread_attr_t* attributes : all_attributes) {
    pthread_t thread;
    pthread_create(&thread, attributes, body, nullptr);
    pthread_join(thread, nullptr);
  }
  print(stack, &stack);
}

void allocate_in_threads() {
  const auto body = [](void*) -> void* {
    for (int i = 0; i < 20'000; ++i) {
      free(realloc(malloc(1001), 1002));
      walk(1);
    }
    return nullptr;
  };
  pthread_t threads[3];
  for (pthread_t& thread : threads) pthread_create(&thread, nullptr, body, nullptr);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

void fork_child() {
  walk(10);
  if (fork() == 0) {
    long_walk();
    _exit(7);
  }
  int status = 0;
  wait(&status);
  walk(10);
  print(WEXITSTATUS(status));
}

void load_plugin_twice() {
  for (int i = 0; i < 2; ++i) {
    void* plugin = dlopen(argument, RTLD_NOW);
    free(reinterpret_cast<void* (*)(size_t)>(dlsym(plugin, "plugin_allocate"))(1001));
    dlclose(plugin);
  }
}

void kill_from_outside() {
  walk(10);
  if (fork() == 0) _exit(kill(getppid(), SIGKILL));
  pause();
}

void signal_parent() {
  walk(10);
  kill(getppid(), SIGINT);
  kill(getppid(), SIGTERM);
  pause();
}

void fault_after_store() {
  walk(10);
  asm volatile("movl $1, %0; movl $1, 0" : "=m"(cells[1]));
}

void print_source_line() {
  char place[64] = "";
  VALGRIND_MAP_IP_TO_SRCLOC(walk, place);
  puts(place);
}

void grow_heap() { print(reinterpret_cast<intptr_t>(sbrk(256 << 20)) != -1); }

/// Prints the low bits of a third.
void divide() {
  if (strcmp(argument, "rounding") == 0) fesetround(FE_UPWARD);
  uint64_t bits = 0;
  if (strcmp(argument, "long-double") == 0) {
    const volatile long double three = 3;
    const long double third = 1 / three;
    memcpy(&bits, &third, sizeof bits);
  } else {
    const volatile double three = 3;
    const double third = 1 / three;
    memcpy(&bits, &third, sizeof bits);
  }
  print(bits);
}

struct Scenario {
  const char* name;
  void (*run)();
};

const Scenario kScenarios[] = {
    {"walk", [] { long_walk(), print(1); }},
    {"allocate", allocate_in_every_way},
    {"throw", throw_from_new},
    {"wrapper", allocate_through_wrapper},
    {"threads", run_threads},
    {"busy-threads", allocate_in_threads},
    {"fork", fork_child},
    {"exec", [] { walk(10), execl(argument, argument, "-c", "exit 5", nullptr); }},
    {"plugin", load_plugin_twice},
    {"fault", fault_after_store},
    {"killed", kill_from_outside},
    {"signal-parent", signal_parent},
    {"avx512", [] { asm volatile("vpxord %zmm0, %zmm0, %zmm0"); }},
    {"source-line", print_source_line},
    {"brk", grow_heap},
    {"divide", divide},
};

}  // namespace

int main(int, char** arguments) {
  argument = arguments[2];
  print(store_word, cells);
  for (const Scenario& scenario : kScenarios) {
    if (strcmp(scenario.name, arguments[1]) == 0) scenario.run();
  }
}
