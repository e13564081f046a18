// Unwinds the program's stack, and tells the reader of each call stack once.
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
  walk_stack(innermost, most, rule_at, refprof_guarded_load, visit);
}

}  // namespace

uint64_t note_call_stack(ThreadState& thread, Frame innermost) {
  std::array<uint64_t, 2 * kMaxContextCalls> words;
  uint64_t count = 0;
  uint64_t hash = thread.shared->module_epoch + 1;
  unwind(thread, innermost, kMaxContextCalls, [&](const Frame& frame) {
    words[count++] = frame.pc;
    words[count++] = frame.stack_pointer - innermost.stack_pointer;
    hash = (hash * 0x9e3779b97f4a7c15 ^ frame.pc) * 0xd6e8feb86659fd93;
    hash ^= hash >> 32;
  });
  uint64_t& known = thread.known_stacks[hash % thread.known_stacks.size()];
  if (known != hash) {
    known = hash;
    log(thread, RecordKind::call_stack, Ordering::before_next_ticket, {hash}, words.data(), count);
  }
  return hash;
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
