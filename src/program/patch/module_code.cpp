// Decodes functions on demand, and searches the whole module for anything that looks like a jump.
#include "program/patch/module_code.h"

#include <Zydis/Zydis.h>

#include "base/bytes.h"

namespace refprof::patch {
namespace {

constexpr size_t kMostLivenessSteps = 256;
constexpr uint64_t kShortJumpBytes = 130;
constexpr size_t kMostTableBytes = 64 << 10;

bool is_short_jump(uint8_t opcode) {
  return opcode >> 4 == 7 || opcode == native::kJumpAlways || opcode >> 2 == 0xe0 >> 2;
}

/// A call or jump through a slot of the loader's goes to the start of a function.
bool leaves_by_pointer(const Instruction& it) {
  return it.flow == Flow::indirect_call || (it.flow == Flow::indirect_jump && it.relative_address);
}

}  // namespace

Registers inputs_of(const Instruction& it) { return it.inputs | (it.reads_flags ? kFlags : 0); }
Registers outputs_of(const Instruction& it) { return it.writes | (it.changes_flags ? kFlags : 0); }
Registers replaced_by(const Instruction& it) {
  return (it.writes & ~it.inputs) | (it.overwrites_flags ? kFlags : 0);
}

bool can_be_copied(const Instruction& it) {
  const auto first = static_cast<uint8_t>(it.code[0]);
  switch (it.flow) {
    case Flow::next:
      return !it.traps && !it.may_switch_stacks && !it.pops_flags && !it.has_32_bit_addresses &&
             it.mnemonic != ZYDIS_MNEMONIC_UD2 && it.mnemonic != ZYDIS_MNEMONIC_HLT;
    case Flow::branch:
      return it.branch_opcode >> 4 == 7 && (it.length == 2 || (it.length == 6 && first == 0x0f));
    case Flow::jump:
      return first == native::kJumpAlways || first == 0xe9;
    default:
      return it.flow == Flow::ret;
  }
}

LoopStep step_of(LoopStep::Kind kind, const Instruction& it) {
  return {.kind = kind,
          .address = it.pc,
          .code = it.code,
          .length = it.length,
          .relative_at = static_cast<uint8_t>(it.relative_address ? it.modrm_offset + 1 : 0)};
}

ModuleCode::ModuleCode(ElfFile file) : flow_(std::move(file)) {
  for (const ElfSection& section : flow_.file().sections())
    has_restartable_code_ |= section.name.starts_with("__rseq");
}

const Instruction& ModuleCode::at(uint64_t pc) {
  const auto [known, is_new] = decoded_.try_emplace(pc);
  if (is_new) known->second = native::decode_instruction(pc, flow_.file().bytes_at(pc));
  return known->second;
}

// A compiler keeps values in any register across calls of functions that it knows, so none counts
// as dead at a return or at a call that cannot be followed.
Registers ModuleCode::dead_among(uint64_t pc, Registers registers) {
  absl::flat_hash_map<uint64_t, Registers> followed;
  for (std::vector<std::pair<uint64_t, Registers>> pending{{pc, registers}}; !pending.empty();) {
    auto [place, open] = pending.back();
    pending.pop_back();
    open &= registers & ~followed[place];
    if (open == 0) continue;
    followed[place] |= open;
    const Instruction& it = at(place);
    registers &= ~(open & inputs_of(it));
    open &= ~replaced_by(it);
    const bool has_target =
        it.flow == Flow::branch || it.flow == Flow::jump || it.flow == Flow::call;
    const bool goes_on = it.flow == Flow::branch || (it.flow == Flow::next && !it.traps);
    if ((!has_target && !goes_on) || followed.size() > kMostLivenessSteps) {
      registers &= ~open | (leaves_by_pointer(it) ? kFlags : 0);
      continue;
    }
    if (has_target) pending.emplace_back(it.target, open);
    if (goes_on) pending.emplace_back(it.next(), open);
  }
  return registers;
}

const ModuleCode::Function* ModuleCode::function_at(uint64_t pc) {
  // Code without unwind information is written by hand, or has a run-time system that looks at it.
  if (has_restartable_code_ || !flow_.has_unwind_info(pc)) return nullptr;
  const Symbol* symbol = flow_.function_at(pc);
  const auto [known, is_new] = functions_.try_emplace(symbol);
  std::optional<Function>& function = known->second;
  if (is_new) function = read_function(*symbol);
  if (!function) return nullptr;
  const std::vector<uint64_t>& block = function->instructions[function->graph.block_at(pc)];
  return std::ranges::binary_search(block, pc) ? &*function : nullptr;
}

std::optional<ModuleCode::Function> ModuleCode::read_function(const Symbol& symbol) {
  Function function{flow_.graph_of(symbol)};
  const std::vector<BasicBlock>& blocks = function.graph.blocks;
  std::set<const Symbol*> parts;
  bool has_indirect_jump = false;
  uint64_t shared_to = 0;
  for (size_t block = 0; block < blocks.size(); ++block) {
    const Symbol* part = flow_.function_at(blocks[block].start);
    if (part == nullptr) return std::nullopt;
    parts.insert(part);
    const uint64_t end =
        std::min(part->end, block + 1 < blocks.size() ? blocks[block + 1].start : UINT64_MAX);
    std::vector<uint64_t>& instructions = function.instructions.emplace_back();
    for (uint64_t pc = blocks[block].start; pc < end; pc = at(pc).next()) {
      const Instruction& it = at(pc);
      // The library's routines count on the direction flag being clear.
      if (it.length == 0 || it.mnemonic == ZYDIS_MNEMONIC_STD) return std::nullopt;
      // A jump may lead into an instruction, as one past a `lock` prefix does. Neither reading of
      // those bytes is patched.
      if (it.next() > end) shared_to = std::max(shared_to, it.next());
      if (pc >= shared_to) instructions.push_back(pc);
      function.targets.insert(it.target);
      has_indirect_jump |= it.flow == Flow::indirect_jump && !leaves_by_pointer(it);
    }
  }
  function.jumps_anywhere = has_indirect_jump && !add_table_targets(function, parts);
  function.loops = nest_of_loops(function.graph);
  return function;
}

// The size of a table is not known, so all data that the function names is read as one, and far
// beyond its end. Tables of whole addresses are left to `find_far_targets`.
bool ModuleCode::add_table_targets(Function& function, const std::set<const Symbol*>& parts) {
  const auto is_inside = [&](uint64_t address) {
    return std::ranges::any_of(parts, [&](const Symbol* it) { return it->holds(address); });
  };
  bool has_table = false;
  for (const std::vector<uint64_t>& block : function.instructions) {
    for (const uint64_t pc : block) {
      const Instruction& it = at(pc);
      if (it.flow == Flow::indirect_jump && !it.memory.empty())
        has_table |= it.memory[0].address.scale == 8;
      if (it.mnemonic != ZYDIS_MNEMONIC_LEA || !it.relative_address) continue;
      const uint64_t start = *it.relative_address;
      // Targets can be computed from the address of a label.
      if (is_inside(start)) return false;
      const std::string_view table = flow_.file().bytes_at(start).substr(0, kMostTableBytes);
      for (size_t place = 0; place + sizeof(int32_t) <= table.size(); place += sizeof(int32_t)) {
        const uint64_t target = start + load<int32_t>(&table[place]);
        if (!is_inside(target)) continue;
        function.targets.insert(target);
        has_table |= place == 0;
      }
    }
  }
  return has_table;
}

std::optional<Region> ModuleCode::region_around(uint64_t pc, size_t most) {
  const Function* function = function_at(pc);
  if (function == nullptr) return std::nullopt;
  const size_t own = function->graph.block_at(pc);
  if (const std::optional<size_t> header = function->loops.header_of[own]) {
    Region loop{function->graph.blocks[*header].start, true};
    for (const size_t block : function->loops.blocks_of[*header]) {
      std::ranges::copy(function->instructions[block], std::back_inserter(loop.instructions));
      if (loop.instructions.size() > most) break;
    }
    std::ranges::sort(loop.instructions);
    if (loop.instructions.size() <= most) return loop;
  }
  if (function->instructions[own].size() > most) return std::nullopt;
  return Region{function->graph.blocks[own].start, false, function->instructions[own]};
}

const Instruction* ModuleCode::only_predecessor(uint64_t pc) {
  const Function* function = function_at(pc);
  if (function == nullptr || function->targets.contains(pc)) return nullptr;
  for (uint64_t length = 1; length <= ZYDIS_MAX_INSTRUCTION_LENGTH; ++length) {
    if (function_at(pc - length) != function || at(pc - length).length != length) continue;
    const Instruction& it = at(pc - length);
    return it.flow == Flow::next || it.flow == Flow::branch ? &it : nullptr;
  }
  return nullptr;
}

std::vector<uint64_t> ModuleCode::replaced_by_entry(uint64_t pc) {
  const Function* function = function_at(pc);
  if (function == nullptr || at(pc).mnemonic == ZYDIS_MNEMONIC_ENDBR64) return {};
  std::vector<uint64_t> replaced;
  for (uint64_t next = pc; next < pc + kEntryJumpBytes; next = at(next).next()) {
    if (function_at(next) != function || !can_be_copied(at(next))) return {};
    if (!replaced.empty()) {
      // What follows a jump or a return is reached in some other way, as a landing pad is.
      const Flow before = at(replaced.back()).flow;
      if (function->jumps_anywhere || (before != Flow::next && before != Flow::branch)) return {};
    }
    replaced.push_back(next);
  }
  for (uint64_t inside = pc + 1; inside < pc + kEntryJumpBytes; ++inside) {
    if (may_be_target(*function, inside)) return {};
  }
  return dead_among(pc, kFlags) != 0 ? replaced : std::vector<uint64_t>();
}

bool ModuleCode::may_be_target(const Function& function, uint64_t address) {
  if (is_far_target_.empty()) find_far_targets();
  if (function.targets.contains(address) || address >= is_far_target_.size() ||
      is_far_target_[address])
    return true;
  // Hand-written functions jump into their neighbours.
  const Symbol* own = flow_.function_at(address);
  if (own == nullptr) return true;
  const uint64_t first = address - std::min(address, kShortJumpBytes);
  const std::string_view bytes = flow_.file().bytes_at(first).substr(0, 2 * kShortJumpBytes);
  for (uint64_t place = 0; place + 1 < bytes.size(); ++place) {
    if (!own->holds(first + place) && is_short_jump(bytes[place]) &&
        first + place + 2 + static_cast<int8_t>(bytes[place + 1]) == address) {
      return true;
    }
  }
  return false;
}

/// Marks the target of all bytes that could be a call, a jump or a `lea` with a 32-bit distance,
/// and of all words that could be an address.
void ModuleCode::find_far_targets() {
  std::vector<GElf_Phdr> segments = flow_.file().segments();
  std::erase_if(segments, [](const GElf_Phdr& it) { return it.p_type != PT_LOAD; });
  for (const GElf_Phdr& segment : segments) {
    if ((segment.p_flags & PF_X) != 0)
      is_far_target_.resize(std::max(is_far_target_.size(), segment.p_vaddr + segment.p_filesz));
  }
  const auto mark = [&](uint64_t target) {
    if (target < is_far_target_.size()) is_far_target_[target] = true;
  };
  for (const GElf_Phdr& segment : segments) {
    const std::string_view bytes = flow_.file().bytes_at(segment.p_vaddr);
    for (size_t place = -segment.p_vaddr % 8; place + 8 <= bytes.size(); place += 8)
      mark(load<uint64_t>(&bytes[place]));
    for (size_t end = 6; end <= bytes.size() && (segment.p_flags & PF_X) != 0; ++end) {
      const auto [first, last] = load<std::array<uint8_t, 2>>(&bytes[end - 6]);
      if (last == 0xe8 || last == 0xe9 || (first == 0x0f && last >> 4 == 8) ||
          (first == 0x8d && (last & 0xc7) == 5)) {
        mark(segment.p_vaddr + end + load<int32_t>(&bytes[end - 4]));
      }
    }
  }
}

}  // namespace refprof::patch
