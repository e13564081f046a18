// Answers the requests of an image's threads, and follows its schedule of bursts.
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "input/supervisor/image.h"

namespace refprof::native {
namespace {

/// Lets the kernel mark a word when this thread ends, also by SIGKILL. The list that the kernel
/// follows is private, so the program cannot change it.
class DeathNotice {
 public:
  explicit DeathNotice(std::atomic<uint32_t>& word) : word_(word) {
    static_assert(Shared::kSupervisorDied == FUTEX_OWNER_DIED);
    word = gettid();
    head_.futex_offset = reinterpret_cast<char*>(&word) - reinterpret_cast<char*>(&entry_);
    syscall(SYS_set_robust_list, &head_, sizeof head_);
  }
  DeathNotice(const DeathNotice&) = delete;
  ~DeathNotice() {
    word_ = Shared::kSupervisorDied;
    syscall(SYS_set_robust_list, nullptr, sizeof head_);
  }

 private:
  std::atomic<uint32_t>& word_;
  robust_list entry_{&head_.list};
  robust_list_head head_{{&entry_}};
};

}  // namespace

void Image::serve() {
  // Requests come in runs, and waking up takes longer than most of them.
  // Waiting is in vain if the program needs this core, so it gets shorter each time that it fails.
  constexpr std::chrono::nanoseconds kLongest = std::chrono::microseconds(64);
  std::chrono::nanoseconds patience = kLongest;
  uint32_t round = 0;
  Shared& all = shared();
  const DeathNotice notice(all.supervisor);
  const auto requests = [&] {
    return std::span(all.requests)
        .first(std::min<size_t>(all.slot_count / 64 + 1, all.requests.size()));
  };
  const auto has_work = [&] {
    return all.has_ended || std::ranges::any_of(requests(), [](auto& it) { return it != 0; });
  };
  while (!all.has_ended) {
    if (++round % 64 == 0) patience = kLongest;
    for (const auto until = Clock::now() + patience; !has_work() && Clock::now() < until;)
      __builtin_ia32_pause();
    patience = has_work() ? kLongest : patience / 2;
    if (!has_work()) {
      all.supervisor_sleeps = 1;
      if (!has_work()) syscall(SYS_futex, &all.supervisor_sleeps, FUTEX_WAIT, 1, nullptr);
      all.supervisor_sleeps = 0;
    }
    for (uint32_t word = 0; word < requests().size(); ++word) {
      for (uint64_t bits = all.requests[word].exchange(0); bits != 0; bits &= bits - 1) {
        ThreadState& thread = state(word * 64 + std::countr_zero(bits));
        {
          const std::lock_guard guard(family_.mutex);
          if (all.has_ended) return;
          thread.answer = answer(thread);
        }
        if (thread.asking.exchange(ThreadState::kAnswered) == ThreadState::kSleeping)
          syscall(SYS_futex, &thread.asking, FUTEX_WAKE, 1);
      }
    }
  }
}

uint64_t Image::answer(const ThreadState& thread) {
  const auto [first, second, third] = thread.arguments;
  if (cache_.is_full()) {
    give_up(Obstacle::too_much_code);
    return 0;
  }
  code_.expect_changes();
  const FragmentKey key = key_of(first);
  switch (thread.request) {
    case Request::translate_again:
      cache_.forget(key);
      [[fallthrough]];
    case Request::translate:
      return cache_.fragment(key);
    case Request::translate_target:
      return cache_.target(key);
    case Request::entry:
      return first >> 47 == 0 ? cache_.entry(first) : 0;
    case Request::frame_rule:
      return frame_rule_index(first);
    case Request::remapped:
      if (third != 0 || code_.has_fixed_code_in(first, first + second)) code_.scan();
      if (third != 0 && second == 0) log_mappings();
      give_up(code_.obstacle());
      break;
    case Request::allow_native:
      return code_.allow_native(first);
    case Request::end_burst:
      schedule_.end_burst();
      if (shared().is_paused) ring_bell();
      break;
    case Request::start_region:
      if (shared().native_running != NativeRunning::unprepared) catch_up();
      has_region_started_ = true;
      ring_bell();
      break;
    case Request::give_up:
      give_up(static_cast<Obstacle>(first));
      break;
  }
  return 0;
}

uint64_t Image::frame_rule_index(uint64_t pc) {
  FrameRules& known = shared().frame_rules;
  const FrameRule rule = code_.frame_rule_at(pc);
  if (rule_indices_.size() == known.rules.size()) return 0;
  const auto index =
      rule_indices_
          .try_emplace({rule.offset, rule.saved_frame_pointer, rule.base}, rule_indices_.size())
          .first->second;
  known.rules[index] = rule;
  const std::span ways =
      std::span(known.entries).subspan(FrameRules::home_of(pc), FrameRules::kWays);
  const auto free = std::ranges::find_if(ways, [](auto& it) { return it == 0; });
  (free != ways.end() ? *free : ways[pc % ways.size()]) = pc << FrameRules::kIndexBits | index;
  return index;
}

std::optional<std::chrono::nanoseconds> Image::follow_schedule() {
  if (!shared().is_paused) return std::nullopt;
  bool is_in_region = shared().is_started && !family_.order.choices.has_inside;
  for (uint32_t slot = 1; slot < threads_.size() && family_.order.choices.has_inside; ++slot)
    is_in_region |=
        shared().is_started && threads_[slot] != 0 && state(slot).inside_stack_pointer != 0;
  if (!schedule_.advance(is_in_region)) return schedule_.time_left();
  if (any_thread().has_own_filter()) {
    give_up(Obstacle::uses_seccomp);
    return std::nullopt;
  }
  catch_up();
  log_.add(RecordKind::pause_end, {schedule_.take_skipped()});
  shared().accesses_in_burst = 0;
  shared().step_count = 0;
  shared().is_paused = false;
  return std::nullopt;
}

void Image::give_up(Obstacle obstacle) {
  if (obstacle == Obstacle::none || shared().obstacle != Obstacle::none) return;
  shared().obstacle = obstacle;
  ring_bell();
}

void Image::ring_bell() const { eventfd_write(family_.bell.get(), 1); }

}  // namespace refprof::native
