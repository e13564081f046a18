// Gives threads their states, and moves them into the copy and out of it.
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>

#include "base/bytes.h"
#include "input/supervisor/image.h"

namespace refprof::native {
namespace {

unsigned long long& register_of(Registers& all, Register it) {
  constexpr std::array kMembers{&Registers::rax, &Registers::rcx, &Registers::rdx, &Registers::rbx,
                                &Registers::rsp, &Registers::rbp, &Registers::rsi, &Registers::rdi};
  return all.*kMembers.at(it);
}

}  // namespace

bool Image::grow_to(Tracee thread, uint64_t end) {
  if (thread.has_own_filter() ||
      Injection(thread, gadget_)
              .call(SYS_mremap,
                    {remote_ + kCodeBytes, mapped_bytes_ - kCodeBytes, end - kCodeBytes, 0}) < 0) {
    return false;
  }
  mapped_bytes_ = end;
  return true;
}

uint32_t Image::add_thread(Tracee thread, Registers& registers, Birth birth) {
  if (birth == Birth::by_clone && !is_state(registers.gs_base)) {
    give_up(Obstacle::uses_gs);
    return 0;
  }
  const auto slot =
      static_cast<uint32_t>(std::find(threads_.begin() + 1, threads_.end(), 0) - threads_.begin());
  const uint64_t end = area_of(slot).end();
  if (slot == kMaxSlots || (end > mapped_bytes_ && !grow_to(thread, end))) {
    shared().flags |= kRingSkippedThreads;
    registers.gs_base = address_of_state(0);
    return 0;
  }
  if (slot == threads_.size()) threads_.push_back(0);
  threads_[slot] = thread.id();

  ThreadState& it = state(slot);
  it.self = registers.gs_base = address_of_state(slot);
  it.agent_stack = it.self + offsetof(ThreadState, stack) + it.stack.size() - 8;
  it.exit = cache_.plain_exit();
  it.cursor = it.self + offsetof(ThreadState, discarded);
  it.limit = it.minus_limit = 0;
  it.fs_base = registers.fs_base;
  it.slot = slot;
  it.shared = reinterpret_cast<Shared*>(remote_ + kSharedOffset);
  it.call = {};
  it.readable_pages = {};
  it.has_escaped = false;
  it.last_stack_move = it.inside_stack_pointer = 0;
  shared().slot_count = static_cast<uint32_t>(threads_.size());

  // While the program runs natively, the reader does not learn of new stacks otherwise.
  if (birth == Birth::by_clone && shared().native_running != NativeRunning::unprepared) {
    const MemoryMap map(thread);
    if (const Mapping* stack = map.at(registers.rsp - 1))
      log_.add(RecordKind::mapped, {stack->start, stack->end - stack->start});
  }
  log_.add(RecordKind::thread_begin, {slot, birth == Birth::by_clone ? registers.rsp : 0});
  if (birth == Birth::with_image) log_first_stack(registers);
  return slot;
}

void Image::log_first_stack(const Registers& registers) {
  constexpr uint64_t kMaxMainStackBytes = 1 << 30;
  constexpr uint64_t kMaxGuardBytes = 1 << 20;
  const Mapping* stack = code_.map().at(registers.rsp);
  if (stack == nullptr || stack == code_.map().all().data()) return;
  const Mapping& below = stack[-1];
  if (stack->name == "[stack]") {
    rlimit limit{};
    prlimit(process_, RLIMIT_STACK, nullptr, &limit);
    const uint64_t room = std::min({limit.rlim_cur, kMaxMainStackBytes, stack->end - below.end});
    const uint64_t size = std::max(room, stack->end - stack->start);
    log_.add(RecordKind::stack, {stack->end - size, size});
  } else if (below.end == stack->start && !below.is_readable &&
             below.end - below.start <= kMaxGuardBytes && registers.fs_base > registers.rsp &&
             registers.fs_base < stack->end) {
    log_.add(RecordKind::stack, {stack->start, registers.fs_base - stack->start});
  } else {
    log_.add(RecordKind::found_on_stack, {registers.rsp});
  }
}

void Image::end_thread(uint32_t slot, const Registers* registers) {
  if (slot == 0 || threads_[slot] == 0) return;
  ThreadState& it = state(slot);
  const Area area = area_of(slot);
  const uint64_t ring = remote_ + area.accesses_offset();
  uint64_t cursor = it.cursor;
  if (registers != nullptr && cache_.holds(registers->rip) && !cache_.is_in_agent(registers->rip)) {
    const Mark* mark = cache_.mark_at(registers->rip);
    if (mark == nullptr ? registers->r11 - ring < area.access_bytes : mark->has_cursor_in_r11)
      cursor = registers->r11;
    if (mark != nullptr) cursor += mark->pending_bytes;
  }
  if (it.is_recording.exchange(false) && cursor - ring < area.access_bytes &&
      cursor - ring > it.announced && cursor <= it.step_start + area.access_bytes / 8) {
    it.announced = cursor - ring;
  }
  log_.add(RecordKind::thread_end, {slot, it.announced});
  threads_[slot] = 0;
}

void Image::leave_copy(const Mark& mark, uint32_t slot, Registers& registers) {
  registers.rip = mark.pc;
  if (mark.follows_system_call) registers.rcx = mark.pc;
  if (mark.is_native) {
    // A return from a signal handler that has not been made yet must not lead into the copy.
    const uint64_t place = registers.rsp + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]);
    if (registers.rax != SYS_rt_sigreturn || mark.follows_system_call) return;
    const std::string target = memory_.read(place, 8);
    if (const Mark* entry =
            target.size() == 8 ? cache_.mark_at(load<uint64_t>(target.data())) : nullptr)
      memory_.write(place, bytes_of(entry->pc));
    return;
  }
  ThreadState& it = state(slot);
  it.cursor = (mark.has_cursor_in_r11 ? registers.r11 : it.cursor) + mark.pending_bytes;
  registers.r10 = it.registers[kR10];
  registers.r11 = it.registers[kR11];
  if (mark.borrowed != kNoRegister) register_of(registers, mark.borrowed) = it.borrowed;
}

void Image::enter_copy(uint32_t slot, Registers& registers) {
  if (registers.gs_base != address_of_state(slot)) return give_up(Obstacle::uses_gs);
  // The entry could not restart another kind of system call, such as `int 0x80`.
  const bool may_restart = static_cast<int64_t>(registers.orig_rax) >= 0 && -registers.rax >= 512 &&
                           -registers.rax <= 516;
  if (registers.rip >> 47 != 0 || cache_.is_full() ||
      (may_restart && memory_.read(registers.rip - 2, 2) != "\x0f\x05")) {
    return;
  }
  state(slot).fs_base = registers.fs_base;
  if (!state(slot).is_recording) log_.add(RecordKind::found_on_stack, {registers.rsp});
  registers.rip = cache_.entry(registers.rip);
}

void Image::log_signal_stack(const Registers& registers) {
  const std::string bytes =
      memory_.read(registers.rsp + 8 + offsetof(ucontext_t, uc_stack), sizeof(stack_t));
  if (bytes.size() < sizeof(stack_t)) return;
  const auto stack = load<stack_t>(bytes.data());
  const auto start = reinterpret_cast<uint64_t>(stack.ss_sp);
  if (registers.rsp - start < stack.ss_size) log_.add(RecordKind::stack, {start, stack.ss_size});
}

void Image::log_time(const Registers& registers, uint64_t cpu_ns) {
  constexpr uint64_t kBlockBytes = 8 << 10;
  std::vector<uint64_t> words{cpu_ns, 0};
  uint64_t block_start = 0;
  std::string block;
  const auto load_word = [&](uint64_t address) -> uint64_t {
    if (address >> 47 != 0) return 0;
    if (address < block_start || address + 8 > block_start + block.size())
      block = memory_.read(block_start = address, kBlockBytes);
    return block.size() >= 8 ? load<uint64_t>(&block[address - block_start]) : 0;
  };
  // A compiler in the program may have made this code since the last look.
  if (const Mapping* code = code_.map().at(registers.rip); code == nullptr || !code->is_executable)
    code_.scan();
  const FrameRules& known = shared().frame_rules;
  walk_stack(
      {registers.rip, registers.rsp, registers.rbp}, kMaxSampleCalls,
      [&](uint64_t pc) {
        const FrameRule* rule = known.find(pc);
        return rule != nullptr ? *rule : known.rules[frame_rule_index(pc)];
      },
      load_word, [&](const Frame& frame) { words.push_back(frame.pc); });
  if (words.size() > 2) log_.add(RecordKind::sample, std::move(words));
}

}  // namespace refprof::native
