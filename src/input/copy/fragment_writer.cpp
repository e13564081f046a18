// Chooses a fragment's instructions, and copies each so that it does what it would do in its place.
#include "input/copy/fragment_writer.h"

#include <algorithm>

#include "base/bytes.h"
#include "input/copy/spin_waits.h"

namespace refprof::native {
namespace {

constexpr size_t kMaxInstructions = 48;
constexpr uint64_t kPageBytes = 4096;
constexpr int32_t kPrefetchedBytes = 2048;
constexpr int kJumpIfAtLeast = 0x83;
constexpr int kJumpIfNotEqual = 0x85;

bool goes_on(Flow flow) {
  return flow == Flow::next || flow == Flow::branch || flow == Flow::jump || flow == Flow::call;
}

}  // namespace

Sequels FragmentWriter::write() {
  if (const Hook* hook = cache_.program_.hook_at(key_.pc, variant_); hook && !key_.is_past_hook) {
    mark(key_.pc);
    cache_.call_agent(code_, cache_.add_hook_site(key_, *hook, 0));
    return {};
  }
  const uint64_t end = choose_instructions();
  for (size_t index = 0; index < instructions_.size(); ++index) {
    if (is_spin_wait(std::span(instructions_).subspan(index), origin_, cache_.program_))
      instructions_[index].memory[0].is_awaited = true;
  }
  if (origin_.is_changeable) check_code();
  const size_t checked = place_of_limit_check();
  Sequels sequels;
  for (size_t index = 0; index < instructions_.size(); ++index) {
    const Instruction& instruction = instructions_[index];
    mark(instruction.pc);
    if (index == checked) check_limit(instruction);
    copy(instruction);
    pending_bytes_ += std::exchange(tentative_bytes_, 0);
    is_under_way_ = false;
    const bool calls = instruction.flow == Flow::call || instruction.flow == Flow::indirect_call;
    if (calls && instruction.next() < origin_.end) sequels.returns.push_back(instruction.next());
  }
  if (goes_on(instructions_.back().flow)) {
    mark(end);
    commit();
    cache_.link(code_, {0xe9}, {end, variant_});
    if (origin_.is_changeable && end == instructions_.back().next() && end < origin_.end)
      sequels.next = end;
  }
  return sequels;
}

uint64_t FragmentWriter::choose_instructions() {
  origin_ = cache_.program_.code_at(key_.pc);
  for (uint64_t pc = key_.pc;;) {
    const bool is_first = instructions_.empty();
    instructions_.push_back(
        decode_instruction(pc, is_first ? origin_.bytes : cache_.program_.code_at(pc).bytes));
    const Instruction& last = instructions_.back();
    if (!goes_on(last.flow)) return 0;
    const bool transfers = last.flow == Flow::jump || last.flow == Flow::call;
    pc = transfers ? last.target : last.next();
    if (instructions_.size() == kMaxInstructions || pc < origin_.start || pc >= origin_.end ||
        cache_.program_.hook_at(pc, variant_) != nullptr) {
      return pc;
    }
    // What changeable code has after a branch, or in the next page, may be no code yet. And a store
    // may change the very next instruction.
    const bool stores = std::ranges::any_of(last.memory, [](const MemoryOperand& it) {
      return it.is_written && !it.is_stack_relative;
    });
    if (origin_.is_changeable &&
        (stores || last.flow != Flow::next || pc / kPageBytes != key_.pc / kPageBytes))
      return pc;
    const bool loops = transfers && std::ranges::count(instructions_, pc, &Instruction::pc) > 0;
    if (loops || (last.flow != Flow::next && cache_.has_fragment({pc, variant_}))) return pc;
  }
}

/// No path may add accesses and then leave unchecked. The check is cheapest where the flags are
/// dead.
size_t FragmentWriter::place_of_limit_check() const {
  const auto begin = instructions_.begin();
  const auto first = std::ranges::find_if(instructions_, [&](auto& it) { return has_records(it); });
  if (first == instructions_.end()) return SIZE_MAX;
  const auto exit = std::find_if(first, instructions_.end(),
                                 [](const Instruction& it) { return it.flow == Flow::branch; });
  const auto cheap = std::find_if(begin, exit, [](auto& it) { return it.overwrites_flags; });
  return (cheap != exit ? cheap : first) - begin;
}

void FragmentWriter::check_limit(const Instruction& instruction) {
  load_cursor();
  Assembler& cold = cache_.cold_;
  Site site = site_at(SiteKind::limit, instruction.pc);
  const uint32_t site_offset = cache_.add_site(site);
  const uint32_t slow_path = cold.offset();
  // The ring is larger than the caches, and a store that misses them holds up all later ones.
  code_.bytes({0x41, 0x0f, 0x0d});  // prefetchw
  code_.operand(1, {.base = kR11, .displacement = kPrefetchedBytes});
  if (instruction.overwrites_flags) {
    code_.with_memory(true, 0x3b, kR11, REFPROF_SLOT(limit));  // cmp
    code_.bytes({0x0f, kJumpIfAtLeast});
    code_.distance_to(slow_path);
    is_under_way_ = true;
  } else {
    code_.move(kR10, kRcx);
    code_.load(kRcx, REFPROF_SLOT(minus_limit));
    code_.compare_into_rcx(kR11);
    code_.bytes({0xf6, 0xd1});  // not cl
    const uint32_t has_room = code_.short_branch(Assembler::kJumpIfRcxZero);
    code_.jump(slow_path);
    code_.land(has_room);
    cold.move(kRcx, kR10);
  }
  cold.compute(kR11, {.base = kR11, .displacement = pending_bytes_});
  cache_.call_agent(cold, site_offset);
  site.resume.fill(cold.address());
  std::memcpy(cache_.local_ + site_offset, &site, sizeof site);
  cold.compute(kR11, {.base = kR11, .displacement = -pending_bytes_});
  if (!instruction.overwrites_flags) code_.move(kRcx, kR10);
  cold.jump(code_.offset());
  has_own_r10_ = false;
  in_r10_.reset();
}

/// Compares the program's bytes with those that were copied.
void FragmentWriter::check_code() {
  std::string bytes;
  for (const Instruction& it : instructions_) bytes += it.bytes();
  // Bytes that are no instruction may become one.
  if (const Instruction& last = instructions_.back(); last.length == 0) {
    bytes += cache_.program_.code_at(last.pc).bytes.substr(
        0, std::min<uint64_t>(last.code.size(), kPageBytes - last.pc % kPageBytes));
  }
  if (bytes.empty()) return;
  const auto restore_flags = [](Assembler& code) {
    code.bytes({0x04, 0x7f, 0x9e});  // add al, 0x7f; sahf
    code.load(kRax, REFPROF_SLOT(borrowed));
  };
  const uint32_t site = cache_.add_site(site_at(SiteKind::stale, key_.pc));
  const uint32_t is_stale = cache_.cold_.offset();
  restore_flags(cache_.cold_);
  cache_.call_agent(cache_.cold_, site);

  // If the code is gone, these loads fault where the program would.
  code_.store(REFPROF_SLOT(borrowed), kRax);
  code_.constant(kR10, key_.pc);
  const auto size = static_cast<int32_t>(bytes.size());
  for (const int32_t offset : {0, size - 1}) {
    if (offset > 0 && (key_.pc + offset) / kPageBytes == key_.pc / kPageBytes) break;
    mark(key_.pc, kRax);
    code_.with_memory(false, 0x8a, kRax, {.base = kR10, .displacement = offset});
  }
  code_.bytes({0x9f, 0x0f, 0x90, 0xc0});  // lahf; seto al
  const int32_t width = size >= 4 ? 4 : 1;
  for (int32_t next = 0; next < size; next += width) {
    const int32_t offset = std::min(next, size - width);
    code_.with_memory(false, width == 4 ? 0x81 : 0x80, 7, {.base = kR10, .displacement = offset});
    code_.bytes(std::string_view(bytes).substr(offset, width));
    code_.bytes({0x0f, kJumpIfNotEqual});
    code_.distance_to(is_stale);
  }
  restore_flags(code_);
}

void FragmentWriter::copy(const Instruction& instruction) {
  switch (instruction.flow) {
    case Flow::next:
      return copy_plain(instruction);
    case Flow::branch:
      return copy_branch(instruction);
    case Flow::jump:
      return;
    case Flow::call:
      record(instruction);
      return push_return(instruction, kR10);
    case Flow::indirect_jump:
    case Flow::indirect_call:
    case Flow::ret:
      return copy_indirect(instruction);
    case Flow::system_call:
      return copy_system_call(instruction);
    case Flow::uncopyable:
    case Flow::uses_gs:
      commit();
      const bool escapes = instruction.flow == Flow::uncopyable;
      Site site = site_at(escapes ? SiteKind::escape : SiteKind::obstacle, instruction.pc);
      site.obstacle = Obstacle::uses_gs;
      site.resume.fill(code_.address());
      mark(instruction.pc);
      return cache_.call_agent(code_, cache_.add_site(site));
  }
}

void FragmentWriter::copy_plain(const Instruction& instruction) {
  const auto call_agent = [&](const auto& site) {
    pending_bytes_ += std::exchange(tentative_bytes_, 0);
    commit();
    cache_.call_agent_here(code_, site);
    has_own_r10_ = false;
    in_r10_.reset();
    is_under_way_ = true;
  };
  std::optional<WideSite> wide;
  if (instruction.wide && is_recorded(instruction.memory[0])) wide = prepare_wide(instruction);
  record(instruction);
  if (instruction.is_atomic && variant_ == kInProgram)
    call_agent(site_at(SiteKind::atomic, instruction.pc));

  // The processor joins a comparison and its branch, if nothing lies between them.
  if (instruction.overwrites_flags && &instruction != &instructions_.back() &&
      (&instruction)[1].flow == Flow::branch && pending_bytes_ + tentative_bytes_ != 0) {
    pending_bytes_ += tentative_bytes_;
    commit();
    pending_bytes_ = -tentative_bytes_;
  }
  load_registers(instruction.reads);
  if ((instruction.writes >> kR11 & 1) != 0 && !std::exchange(has_own_r11_, true))
    code_.store(REFPROF_SLOT(cursor), kR11);
  if (instruction.relative_address) {
    copy_relative(instruction);
  } else {
    mark(instruction.pc).is_programs_own = true;
    code_.bytes(instruction.bytes());
  }
  if ((instruction.writes >> kR10 & 1) != 0) {
    code_.store(slot_of(kR10), kR10);
    has_own_r10_ = true;
    in_r10_.reset();
  }
  if ((instruction.writes >> kR11 & 1) != 0) code_.store(slot_of(kR11), kR11);

  // A trap must come at a mark. So must the first one after the program sets the trap flag.
  if (instruction.traps) mark(instruction.next());
  if (instruction.traps || instruction.pops_flags) code_.nops(1);
  if (wide) call_agent(*wide);
  if (instruction.may_switch_stacks) call_agent(site_at(SiteKind::stack_move, instruction.pc));
}

/// The copy is too far from the program for its distances, so a register takes the place of rip.
void FragmentWriter::copy_relative(const Instruction& instruction) {
  using Prefix = Instruction::Prefix;
  const uint64_t address = *instruction.relative_address;
  const bool takes_r10 = !instruction.uses(kR10) && instruction.prefix != Prefix::none_allowed &&
                         instruction.prefix != Prefix::short_vex;
  Register base = kR10;
  if (takes_r10) {
    if (in_r10_ != address) code_.constant(kR10, address);
    in_r10_ = address;
    has_own_r10_ = false;
  } else {
    constexpr unsigned kNeverBases = 1 << kRsp | 1 << kRbp;
    base = static_cast<Register>(
        std::countr_one(instruction.reads | instruction.writes | kNeverBases));
    code_.store(REFPROF_SLOT(borrowed), base);
    code_.constant(base, address);
  }
  std::string bytes(instruction.bytes());
  char& modrm = bytes[instruction.modrm_offset];
  modrm = static_cast<char>(0x80 | (modrm & 0x38) | (base & 7));
  bytes.replace(instruction.modrm_offset + 1, 4, 4, '\0');
  const size_t at = instruction.prefix_offset;
  if (instruction.prefix == Prefix::rex)
    bytes[at] = static_cast<char>((bytes[at] & ~1) | base >> 3);
  if (instruction.prefix == Prefix::long_vex)
    bytes[at + 1] = static_cast<char>((bytes[at + 1] & ~0x20) | (takes_r10 ? 0 : 0x20));
  if (instruction.prefix == Prefix::none && takes_r10) bytes.insert(at, 1, '\x41');
  mark(instruction.pc, takes_r10 ? kNoRegister : base).is_programs_own = true;
  code_.bytes(bytes);
  if (!takes_r10) code_.load(base, REFPROF_SLOT(borrowed));
}

void FragmentWriter::copy_branch(const Instruction& instruction) {
  constexpr int kTransactionBegin = 0xc7;
  commit();
  const FragmentKey target{instruction.target, variant_};
  const int opcode = instruction.branch_opcode;
  if (opcode == kTransactionBegin) return cache_.link(code_, {opcode, 0xf8}, target);
  if (opcode < 0x80) return cache_.link(code_, {0x0f, opcode + 0x10}, target);
  // `loop` and `jrcxz` have only a short form.
  if (instruction.has_32_bit_addresses) code_.bytes({0x67});
  code_.bytes({opcode, 2});
  const uint32_t not_taken = code_.short_branch(0xeb);
  cache_.link(code_, {0xe9}, target);
  code_.land(not_taken);
}

void FragmentWriter::push_return(const Instruction& instruction, Register scratch) {
  code_.constant(scratch, instruction.next());
  has_own_r10_ = false;
  in_r10_.reset();
  mark(instruction.pc, scratch == kR10 ? kNoRegister : scratch);
  code_.push(scratch);
}

void FragmentWriter::copy_indirect(const Instruction& instruction) {
  record(instruction);
  if (instruction.flow == Flow::ret) {
    mark(instruction.pc);
    code_.bytes({0x41, 0x5a});  // pop r10
    if (instruction.popped_bytes != 0)
      code_.compute(kRsp, {.base = kRsp, .displacement = instruction.popped_bytes});
  } else if (instruction.target_register == kR10 || instruction.target_register == kR11) {
    code_.load(kR10, slot_of(instruction.target_register));
  } else if (instruction.target_register != kNoRegister) {
    code_.move(kR10, instruction.target_register);
  } else {
    const MemoryOperand& memory = instruction.memory[0];
    load_registers(instruction.reads);
    if (memory.absolute && in_r10_ != memory.absolute) code_.constant(kR10, *memory.absolute);
    mark(instruction.pc);
    code_.load(kR10, memory.absolute ? Address{kR10} : memory.address);
  }
  code_.store(REFPROF_SLOT(borrowed), kRcx);
  if (instruction.flow == Flow::indirect_call) push_return(instruction, kRcx);
  pending_bytes_ += std::exchange(tentative_bytes_, 0);
  commit();
  const bool is_watched = instruction.flow != Flow::indirect_call &&
                          (variant_ == kInAllocator || cache_.choices_.has_inside);
  if (!is_watched) return cache_.look_up(code_, variant_);
  code_.load(kRcx, REFPROF_SLOT(minus_watched));
  code_.compare_into_rcx(kRsp);
  const uint32_t has_left = code_.short_branch(Assembler::kJumpIfRcxZero);
  cache_.look_up(code_, variant_);
  code_.land(has_left);
  code_.jump(cache_.watched_return_);
}

/// The call runs with the program's own registers. So the kernel can restart it in the copy or in
/// the program, and a new thread or process begins at a mark.
void FragmentWriter::copy_system_call(const Instruction& instruction) {
  const auto mark_native = [&](uint64_t pc, bool follows) {
    cache_.marks_.push_back({.pc = pc,
                             .offset = code_.offset(),
                             .has_cursor_in_r11 = false,
                             .is_native = true,
                             .follows_system_call = follows});
  };
  commit();
  cache_.call_agent_here(code_, site_at(SiteKind::before_system_call, instruction.pc));
  code_.load(kR10, slot_of(kR10));
  code_.load(kR11, slot_of(kR11));
  mark_native(instruction.pc, false);
  code_.bytes(instruction.bytes());
  mark_native(instruction.next(), true);
  code_.constant(kRcx, instruction.next());
  CodeCache::take_registers(code_);
  cache_.call_agent_here(code_, site_at(SiteKind::after_system_call, instruction.next()));
  cache_.link(code_, {0xe9}, {instruction.next(), variant_});
}

bool FragmentWriter::may_leave_at(uint64_t pc) const {
  return !(pc == key_.pc && key_.is_past_hook) && !cache_.program_.is_in_detour(pc);
}

Site FragmentWriter::site_at(SiteKind kind, uint64_t pc) const {
  return {kind == SiteKind::stale ? key_ : FragmentKey{pc, variant_}, kind, may_leave_at(pc)};
}

Mark& FragmentWriter::mark(uint64_t pc, Register borrowed) {
  std::vector<Mark>& marks = cache_.marks_;
  // A jump that is followed leaves no code, so the later mark counts.
  if (!marks.empty() && marks.back().offset == code_.offset()) marks.pop_back();
  marks.push_back({.pc = pc,
                   .offset = code_.offset(),
                   .pending_bytes = static_cast<int16_t>(pending_bytes_),
                   .borrowed = borrowed,
                   .is_safe = !is_under_way_ && may_leave_at(pc),
                   .has_cursor_in_r11 = !has_own_r11_});
  return marks.back();
}

}  // namespace refprof::native
