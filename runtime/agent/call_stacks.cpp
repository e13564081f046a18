// Unwinds the program's stack, and tells the reader of each call stack once.
#include <cerrno>

#include "agent.h"

namespace refprof::native {
namespace {

template <typename Visit>
void unwind(ThreadState& thread, Frame innermost, uint64_t most, Visit visit) {
  const FrameRules& known = thread.shared->frame_rules;
  const auto rule_at = [&](uint64_t pc) {
    const FrameRule* rule = known.find(pc);
    return rule != nullptr ? *rule : known.rules[ask(thread, Request::frame_rule, pc)];
  };
  walk_stack(
      innermost, most, rule_at, [&](uint64_t address) { return stack_word(thread, address); },
      visit);
}

constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;

void unwind_anew(ThreadState& thread, Frame innermost, Unwinding& result) {
  std::array<uint64_t, 2 * kMaxContextCalls> words;
  uint64_t depth = 0;
  uint64_t hash = thread.shared->module_epoch + 1;
  unwind(thread, innermost, kMaxContextCalls, [&](const Frame& frame) {
    words[2 * depth] = result.calls[depth] = frame.pc;
    words[2 * depth + 1] = result.stack_offsets[depth] =
        static_cast<uint32_t>(frame.stack_pointer - innermost.stack_pointer);
    ++depth;
    hash = (hash * kMixer ^ frame.pc) * kMixer;
    hash ^= hash >> 32;
  });
  result.depth = depth;
  result.hash = hash;
  uint64_t& known = thread.known_stacks[hash % thread.known_stacks.size()];
  if (known == hash) return;
  known = hash;
  log(thread, RecordKind::call_stack, Ordering::before_next_ticket, {hash}, words.data(),
      2 * depth);
}

/// Goes outwards, so that a slot is read only when the frames inside it vouch for it.
bool still_holds(const Unwinding& earlier, uint64_t stack_pointer) {
  for (uint64_t index = 1; index < earlier.depth; ++index) {
    if (refprof_guarded_load(stack_pointer + earlier.stack_offsets[index] - 8) !=
        earlier.calls[index] + 1)
      return false;
  }
  return true;
}

}  // namespace

uint64_t stack_word(ThreadState& thread, uint64_t address) {
  const uint64_t page = address / 4096;
  uint64_t& known = thread.readable_pages[page % thread.readable_pages.size()];
  if (page == 0 || address % 8 != 0) return 0;
  // This call reads the word before it refuses its first argument.
  if (known != page && system_call(SYS_rt_sigprocmask, -1, address, 0, 8) == -uint64_t{EFAULT})
    return 0;
  known = page;
  return refprof_guarded_load(address);
}

uint64_t note_call_stack(ThreadState& thread, Frame innermost) {
  const uint64_t key =
      ((innermost.stack_pointer * kMixer ^ innermost.pc) + (thread.shared->module_epoch << 48)) *
      kMixer;
  UnwindingSet& set = thread.unwindings[(key >> 48) % thread.unwindings.size()];
  for (size_t way = 0; way < set.ways.size(); ++way) {
    if (set.keys[way] == key && still_holds(set.ways[way], innermost.stack_pointer))
      return set.ways[way].hash;
  }
  const size_t victim = set.next_victim++ % set.ways.size();
  set.keys[victim] = key;
  unwind_anew(thread, innermost, set.ways[victim]);
  return set.ways[victim].hash;
}

void log_sample(ThreadState& thread, uint64_t pc, uint64_t accesses) {
  std::array<uint64_t, kMaxSampleCalls> calls;
  uint64_t count = 0;
  unwind(thread, {pc, thread.registers[kRsp], thread.registers[kRbp]}, calls.size(),
         [&](const Frame& frame) { calls[count++] = frame.pc; });
  if (count > 0)
    log(thread, RecordKind::sample, Ordering::before_next_ticket, {0, accesses}, calls.data(),
        count);
}

}  // namespace refprof::native
