// Asks the supervisor for what the agent cannot do itself, and waits for the answer.
#include <linux/futex.h>

#include <ctime>

#include "agent.h"

namespace refprof::native {

uint64_t system_call(uint64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                     uint64_t f) {
  asm volatile("mov %4, %%r10; mov %5, %%r8; mov %6, %%r9; syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "g"(d), "g"(e), "g"(f)
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

void sleep_on(std::atomic<uint32_t>& futex, uint32_t value, long microseconds) {
  const timespec longest{0, microseconds * 1000};
  system_call(SYS_futex, address_of(&futex), FUTEX_WAIT, value, address_of(&longest));
}

void wake(std::atomic<uint32_t>& sleeps) {
  if (sleeps != 0 && sleeps.exchange(0) != 0)
    system_call(SYS_futex, address_of(&sleeps), FUTEX_WAKE, 1, 0);
}

uint64_t ask(ThreadState& thread, Request request, uint64_t a, uint64_t b, uint64_t c) {
  constexpr int kSpins = 400;
  Shared& shared = *thread.shared;
  thread.step_start_ticks = 0;
  thread.request = request;
  thread.arguments = {a, b, c};
  thread.asking = ThreadState::kAsking;
  shared.requests[thread.slot / 64] |= uint64_t{1} << thread.slot % 64;
  // A supervisor that is awake has a core of its own, and answers sooner than a sleep would end.
  const bool is_awake = shared.supervisor_sleeps == 0;
  wake(shared.supervisor_sleeps);
  for (int spin = 0; is_awake && spin < kSpins && thread.asking != ThreadState::kAnswered; ++spin)
    __builtin_ia32_pause();
  uint32_t expected = ThreadState::kAsking;
  thread.asking.compare_exchange_strong(expected, ThreadState::kSleeping);
  while (thread.asking != ThreadState::kAnswered) {
    if (shared.has_lost_supervisor()) return 0;
    sleep_on(thread.asking, ThreadState::kSleeping, 20'000);
  }
  return thread.answer;
}

}  // namespace refprof::native
