// usage: subject SCENARIO [NUMBER]. It prints which blocks were pooled, and aborts at a wrong one.
#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <new>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "call_sites.h"

#define CHECK(condition) \
  ((condition) ? void() : (std::fprintf(stderr, "failed: %s\n", #condition), std::abort()))

namespace {

char* bytes(Word block) { return reinterpret_cast<char*>(block); }
Word word(const void* pointer) { return reinterpret_cast<Word>(pointer); }
void show(const char* name, Word block) { std::printf("%s=%d ", name, is_pooled(block)); }

Word call(const std::string& name, Word a, Word b = 0, Word c = 0) {
  const void* function = dlsym(RTLD_DEFAULT, name.c_str());
  CHECK(function != nullptr);
  return site(a, b, c, word(function), kNoHints);
}
Word allocate(Site* from, size_t size = 48, const Word* hints = kNoHints) {
  return from(size, 0, 0, reinterpret_cast<Word>(&malloc), hints);
}
bool is_filled(Word block, size_t size, char value) {
  return std::all_of(bytes(block), bytes(block) + size, [=](char c) { return c == value; });
}

void c_functions() {
  const auto use = [](const char* name, Word block, size_t size, size_t alignment = 16) {
    CHECK(block != 0 && block % alignment == 0 && malloc_usable_size(bytes(block)) >= size);
    std::memset(bytes(block), 1, malloc_usable_size(bytes(block)));
    show(name, block);
    call("free", block);
  };
  Word block = 0;
  use("malloc", call("malloc", 48), 48);
  CHECK(is_filled(block = call("calloc", 6, 8), 48, 0));
  use("calloc", block, 48);
  use("realloc", call("realloc", 0, 48), 48);
  use("reallocarray", call("reallocarray", 0, 6, 8), 48);
  use("memalign", call("memalign", 16, 48), 48);
  use("aligned_alloc", call("aligned_alloc", 16, 48), 48);
  CHECK(static_cast<int>(call("posix_memalign", word(&block), 16, 48)) == 0);
  use("posix_memalign", block, 48);
  use("largest", call("malloc", 1024), 1024);
  use("larger", call("malloc", 1025), 1025);
  use("empty", call("malloc", 0), 0, 1);
  use("stricter", call("aligned_alloc", 64, 64), 64, 64);
  use("elsewhere", allocate(other_site), 48);
  use("foreign", call("realloc", call("malloc", 2000), 48), 48);
  CHECK(static_cast<int>(call("posix_memalign", word(&block), 12, 48)) == EINVAL);
  CHECK(call("calloc", (Word{1} << 63) + 8, 2) == 0);

  std::memset(bytes(block = call("malloc", 100)), 7, 100);
  CHECK(call("reallocarray", block, (Word{1} << 63) + 8, 2) == 0);
  CHECK(call("realloc", block, Word{1} << 62) == 0);
  show("fitting", block = call("realloc", block, 110));
  CHECK(is_filled(block = call("reallocarray", block, 50, 100), 100, 7));
  use("grown", block, 5000);
  CHECK((call("realloc", call("malloc", 48), 0) == 0) ==
        (call("realloc", allocate(other_site), 0) == 0));
  if (refprof_is_pooled == nullptr) return;
  call("free_sized", call("malloc", 48), 48);
  call("free_sized", allocate(other_site), 48);
  call("free_aligned_sized", call("aligned_alloc", 64, 64), 64, 64);
}

/// Pairs every `new` with each `delete` that suits it.
void operators() {
  const Word tag = word(&std::nothrow);
  const std::string nothrow = "RKSt9nothrow_t";
  const std::string aligned = "St11align_val_t";
  int pooled = 0;
  int reused = 0;
  const auto pair = [&](const std::string& make, Word b, const std::string& end, Word x, Word y) {
    const Word block = call(make, 64, b, tag);
    CHECK(block % (b == tag ? 16 : b) == 0);
    std::memset(bytes(block), 1, 64);
    call(end, block, x, y);
    if (is_pooled(block) == 0) return;
    ++pooled;
    const Word again = call(make, 64, b, tag);
    // Only a new chunk aligns its first block to a line, so the two need just overlap.
    reused += block - again < 64 ? 1 : 0;
    call(end, again, x, y);
  };
  for (const auto& [make, end] :
       std::map<std::string, std::string>{{"_Znwm", "_ZdlPv"}, {"_Znam", "_ZdaPv"}}) {
    for (const std::string& form : {std::string(), nothrow}) {
      pair(make + form, tag, end, 0, 0);
      pair(make + form, tag, end + "m", 64, 0);
      pair(make + form, tag, end + nothrow, tag, 0);
      for (const Word alignment : {16, 64}) {
        const std::string make_aligned = make + aligned;
        const std::string end_aligned = end + aligned;
        const std::string end_sized = end + "m";
        pair(make_aligned + form, alignment, end_aligned, alignment, 0);
        pair(make_aligned + form, alignment, end_sized + aligned, 64, alignment);
        pair(make_aligned + form, alignment, end_aligned + nothrow, alignment, tag);
      }
    }
  }
  std::printf("pooled=%d reused=%d", pooled, reused);
}

void exceptions() {
  static int handled = 0;
  std::set_new_handler([] {
    if (++handled == 3) std::set_new_handler(nullptr);
  });
  try {
    call("_Znwm", Word{1} << 62);
  } catch (const std::bad_alloc&) {
    std::printf("caught after %d", handled);
  }
  CHECK(call("_ZnamRKSt9nothrow_t", Word{1} << 62, word(&std::nothrow)) == 0);
}

void contexts() {
  show("site", allocate(site));
  show("a", allocate(via_a));
  show("b", allocate(via_b));
  show("outer", allocate(outer));
}

/// Which callers share a pool, going by whether their blocks follow each other.
void neighbours() {
  Word last = 0;
  for (Site* from : {site, via_b, via_a, outer, other_site}) {
    const Word block = allocate(from);
    if (last != 0) std::printf("%s", block == last + 48 ? "+" : "|");
    last = block;
  }
}

/// Eight owners take turns; all the other hints are noise.
void owners(size_t hint) {
  std::mt19937_64 random(1);
  std::array<Word, 8> last{};
  int adjacent = 0;
  for (int i = 0; i < 8000; ++i) {
    std::array<Word, 16> hints{};
    std::generate(hints.begin(), hints.end(), std::ref(random));
    hints.at(hint) = word(&last[i % 8]);
    const Word block = allocate(site, 48, hints.data());
    adjacent += block == last[i % 8] + 48 ? 1 : 0;
    last[i % 8] = block;
  }
  std::printf("%d", adjacent / 80);
}

void wild_hints() {
  std::mt19937_64 random(1);
  std::array<Word, 512> blocks{};
  int pooled = 0;
  for (int i = 0; i < 50000; ++i) {
    const size_t slot = random() % blocks.size();
    Word& block = blocks[slot];
    CHECK(block == 0 || is_filled(block, 16, static_cast<char>(slot)));
    std::free(bytes(block));
    const std::array<Word, 6> wild{
        0, ~Word{0}, random(), block, block + random() % 200000 - 100000, block + (random() >> 28)};
    std::array<Word, 16> hints{};
    hints.fill(wild[random() % wild.size()]);
    const size_t size = 16 + random() % 300;
    std::memset(bytes(block = allocate(site, size, hints.data())), static_cast<int>(slot), size);
    pooled += is_pooled(block);
  }
  std::printf("pooled=%d", pooled);
}

/// Each stack ends at a page that cannot be read.
void foreign_stacks() {
  constexpr size_t kBytes = 1 << 16;
  static Word block = 0;
  auto* stack = static_cast<char*>(
      mmap(nullptr, 2 * kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(stack + kBytes, kBytes, PROT_NONE);
  ucontext_t back{};
  ucontext_t coroutine{};
  getcontext(&coroutine);
  coroutine.uc_stack = {.ss_sp = stack, .ss_size = kBytes};
  coroutine.uc_link = &back;
  makecontext(
      &coroutine, [] { block = allocate(via_a); }, 0);
  swapcontext(&back, &coroutine);
  show("coroutine", block);

  struct sigaction action {};
  action.sa_handler = [](int) { block = allocate(via_a); };
  action.sa_flags = SA_ONSTACK;
  sigaltstack(&coroutine.uc_stack, nullptr);
  sigaction(SIGUSR1, &action, nullptr);
  std::raise(SIGUSR1);
  show("signal", block);
  show("own", allocate(via_a));
}

/// Threads come and go, free each other's blocks, and allocate as they end, while one forks.
void threads(int forks) {
  static std::array<std::atomic<Word>, 256> shared{};
  static std::atomic<int> unpooled = 0;
  static const auto trade = [](size_t turns) {
    for (size_t i = 0; i < turns; ++i) {
      const size_t slot = i * 7 % shared.size();
      const Word block = allocate(via_a, 16 + slot);
      std::memset(bytes(block), static_cast<int>(slot), 16 + slot);
      if (is_pooled(block) == 0) ++unpooled;
      const Word old = shared[slot].exchange(block);
      CHECK(old == 0 || is_filled(old, 16 + slot, static_cast<char>(slot)));
      std::free(bytes(old));
    }
  };
  static pthread_key_t key;
  pthread_key_create(&key, [](void* block) {
    std::free(block);
    std::free(bytes(allocate(via_a)));
  });
  std::vector<std::thread> parents(3);
  for (std::thread& parent : parents) {
    parent = std::thread([] {
      for (int i = 0; i < 40; ++i) {
        std::thread([] {
          pthread_setspecific(key, bytes(allocate(via_a)));
          trade(2000);
        }).join();
      }
    });
  }
  for (int i = 0; i < forks; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      trade(2000);
      _exit(unpooled);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  for (std::thread& parent : parents) parent.join();
  std::printf("unpooled=%d", unpooled.load());
}

}  // namespace

int main(int argc, char** argv) {
  CHECK(dlerror() == nullptr);
  const std::string scenario = argc > 1 ? argv[1] : "";
  const int number = argc > 2 ? std::atoi(argv[2]) : 0;
  if (scenario == "c") c_functions();
  if (scenario == "operators") operators();
  if (scenario == "exceptions") exceptions();
  if (scenario == "contexts") contexts();
  if (scenario == "neighbours") neighbours();
  if (scenario == "owners") owners(number);
  if (scenario == "wild") wild_hints();
  if (scenario == "threads") threads(number);
  if (scenario == "stacks") {
    foreign_stacks();
    std::thread(foreign_stacks).join();
  }
  if (scenario == "one") {
    show("one", allocate(site));
    return number;
  }
}
