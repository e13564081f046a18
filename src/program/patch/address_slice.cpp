// Finds a path from a strided load to the target, and keeps of it what the address depends on.
#include "program/patch/address_slice.h"

#include <Zydis/Zydis.h>

#include <map>
#include <set>

namespace refprof::patch {
namespace {

using Path = std::vector<const Instruction*>;
using Strides = std::map<uint64_t, int64_t>;

constexpr size_t kMostSearched = 300;
constexpr size_t kMostLoopInstructions = 300;
constexpr size_t kMostSliceSteps = 48;
constexpr size_t kMostSources = 12;
constexpr int64_t kMostStride = 512;
constexpr Registers kStackPointer = bit_of(native::kRsp);

/// Every x86-64 processor has these, and given their operands they cannot fault.
bool is_plain_arithmetic(const Instruction& it) {
  static const std::set<uint16_t> kPlain{
      ZYDIS_MNEMONIC_MOV,  ZYDIS_MNEMONIC_MOVZX, ZYDIS_MNEMONIC_MOVSX, ZYDIS_MNEMONIC_MOVSXD,
      ZYDIS_MNEMONIC_LEA,  ZYDIS_MNEMONIC_ADD,   ZYDIS_MNEMONIC_SUB,   ZYDIS_MNEMONIC_ADC,
      ZYDIS_MNEMONIC_SBB,  ZYDIS_MNEMONIC_AND,   ZYDIS_MNEMONIC_OR,    ZYDIS_MNEMONIC_XOR,
      ZYDIS_MNEMONIC_NOT,  ZYDIS_MNEMONIC_NEG,   ZYDIS_MNEMONIC_INC,   ZYDIS_MNEMONIC_DEC,
      ZYDIS_MNEMONIC_SHL,  ZYDIS_MNEMONIC_SHR,   ZYDIS_MNEMONIC_SAR,   ZYDIS_MNEMONIC_ROL,
      ZYDIS_MNEMONIC_ROR,  ZYDIS_MNEMONIC_IMUL,  ZYDIS_MNEMONIC_MUL,   ZYDIS_MNEMONIC_BSWAP,
      ZYDIS_MNEMONIC_CMP,  ZYDIS_MNEMONIC_TEST,  ZYDIS_MNEMONIC_CDQ,   ZYDIS_MNEMONIC_CQO,
      ZYDIS_MNEMONIC_CDQE, ZYDIS_MNEMONIC_CWDE,  ZYDIS_MNEMONIC_BSF,   ZYDIS_MNEMONIC_BSR};
  const std::string_view name = ZydisMnemonicGetString(static_cast<ZydisMnemonic>(it.mnemonic));
  return kPlain.contains(it.mnemonic) || is_division(it) || name.starts_with("cmov") ||
         (name.starts_with("set") && it.reads_flags);
}

/// A branch may be all that keeps a processor without these away from them.
bool is_newer_arithmetic(const Instruction& it) {
  static const std::set<uint16_t> kNewer{
      ZYDIS_MNEMONIC_SHLX,  ZYDIS_MNEMONIC_SHRX,  ZYDIS_MNEMONIC_SARX,   ZYDIS_MNEMONIC_RORX,
      ZYDIS_MNEMONIC_MULX,  ZYDIS_MNEMONIC_ANDN,  ZYDIS_MNEMONIC_BZHI,   ZYDIS_MNEMONIC_BEXTR,
      ZYDIS_MNEMONIC_PEXT,  ZYDIS_MNEMONIC_CRC32, ZYDIS_MNEMONIC_POPCNT, ZYDIS_MNEMONIC_LZCNT,
      ZYDIS_MNEMONIC_TZCNT, ZYDIS_MNEMONIC_MOVBE};
  return kNewer.contains(it.mnemonic);
}

/// By how much the loop moves the register, if one addition of a constant is all that changes it.
std::optional<int64_t> step_in_loop(ModuleCode& code, const Region& loop, Register it) {
  int64_t step = 0;
  for (const uint64_t pc : loop.instructions) {
    const Instruction& writer = code.at(pc);
    if ((outputs_of(writer) & bit_of(it) & ~kStackPointer) == 0) continue;
    if (step != 0 || writer.increment == 0) return {};
    step = writer.increment;
  }
  return step;
}

/// A recording leaves out the stack, so the code is asked as well.
Strides strided_loads(ModuleCode& code, const Target& target) {
  Strides strides(target.strides.begin(), target.strides.end());
  const Region loop = code.region_around(target.pc, kMostLoopInstructions).value_or(Region());
  for (const uint64_t pc : loop.instructions) {
    const std::optional<native::Address> address = varying_address(code.at(pc));
    if (!loop.is_loop || !address || code.at(pc).memory[0].is_written) continue;
    const std::optional<int64_t> base = step_in_loop(code, loop, address->base);
    const std::optional<int64_t> index = step_in_loop(code, loop, address->index);
    if (base && index) strides.try_emplace(pc, *base + *index * address->scale);
  }
  std::erase_if(strides, [&](const auto& it) {
    return it.first == target.pc || it.second == 0 || std::abs(it.second) > kMostStride;
  });
  return strides;
}

/// The shortest one, without its end. It follows direct calls and their returns.
Path path_between(ModuleCode& code, uint64_t start, uint64_t end) {
  struct Node {
    uint64_t pc;
    std::vector<uint64_t> returns;
    size_t before;
  };
  std::vector<Node> nodes{{start, {}, 0}};
  std::set<std::pair<uint64_t, std::vector<uint64_t>>> seen{{start, {}}};
  for (size_t at = 0; at < std::min(nodes.size(), kMostSearched); ++at) {
    if (nodes[at].pc == end) {
      Path path;
      while (at != 0) path.push_back(&code.at(nodes[at = nodes[at].before].pc));
      return {path.rbegin(), path.rend()};
    }
    const Instruction& it = code.at(nodes[at].pc);
    std::vector<uint64_t> returns = nodes[at].returns;
    const auto go = [&](uint64_t pc) {
      if (seen.emplace(pc, returns).second) nodes.push_back({pc, returns, at});
    };
    if (it.flow == Flow::branch || (it.flow == Flow::next && can_be_copied(it))) go(it.next());
    if (it.flow == Flow::call) returns.push_back(it.next());
    if (it.flow == Flow::branch || it.flow == Flow::jump || it.flow == Flow::call) go(it.target);
    if (it.flow == Flow::ret && !returns.empty()) {
      const uint64_t back = returns.back();
      returns.pop_back();
      go(back);
    }
  }
  return {};
}

/// By step of the path: what is needed before it, or nothing if the address does not depend on it.
/// The stack pointer is left to SliceCheck.
std::vector<std::optional<Registers>> needs_along(const Path& path, Registers needed) {
  std::vector<std::optional<Registers>> needs(path.size());
  for (size_t at = path.size(); at-- > 0;) {
    const Instruction& it = *path[at];
    if ((outputs_of(it) & needed & ~kStackPointer) == 0) continue;
    needed = (needed & ~replaced_by(it)) | inputs_of(it);
    needs[at] = needed;
  }
  return needs;
}

/// Goes along a path, and follows which values of the slice may not be the program's own.
class SliceCheck {
 public:
  /// Whether the step can run at the start of the path.
  bool admits(const SliceStep& step) {
    const Instruction& it = *step.instruction;
    if (!is_plain_arithmetic(it) && (!is_newer_arithmetic(it) || has_branched_)) return false;
    if (!it.has_only_general_registers || it.has_32_bit_addresses || it.memory.size() > 1)
      return false;
    if ((outputs_of(it) & kStackPointer) != 0 || !can_read_stack(inputs_of(it))) return false;
    // A guard changes the flags.
    if ((step.stride != 0 || is_division(it)) && (step.needed & kFlags) != 0) return false;
    if (!it.memory.empty() && !can_load(it)) return false;
    // A slice uses the stack pointer only in addresses, which can make up for a hook's pushes.
    if (it.memory.empty() && (inputs_of(it) & kStackPointer) != 0) return false;
    const bool may_be_stale = !it.memory.empty() && (has_stored_ || has_branched_);
    spread(it, guessed_, step.stride != 0 || may_be_stale || is_division(it));
    spread(it, ahead_, step.stride != 0);
    return true;
  }

  void pass(const Instruction& it) {
    has_branched_ |= it.flow == Flow::branch;
    const bool moves_stack = (outputs_of(it) & kStackPointer) != 0;
    has_moved_stack_ |= moves_stack;
    for (const native::MemoryOperand& operand : it.memory)
      has_stored_ |= operand.is_written && !(moves_stack && operand.is_stack_relative);
  }

  bool has_branched() const { return has_branched_; }
  bool leads_ahead(Registers address) const {
    return (address & ahead_) != 0 && can_read_stack(address);
  }

 private:
  static void spread(const Instruction& it, Registers& marked, bool is_source) {
    const bool is_marked = is_source || (inputs_of(it) & marked) != 0;
    marked = is_marked ? marked | outputs_of(it) : marked & ~replaced_by(it);
  }
  bool can_read_stack(Registers used) const {
    return (used & kStackPointer) == 0 || !has_moved_stack_;
  }

  bool can_load(const Instruction& it) const {
    const native::MemoryOperand& operand = it.memory[0];
    const Registers used = bit_of(operand.address.base) | bit_of(operand.address.index);
    if (operand.is_written || operand.address.segment != 0 || (used & guessed_) != 0) return false;
    return !has_branched_ || it.relative_address || used == kStackPointer;
  }

  bool has_branched_ = false;
  bool has_stored_ = false;
  bool has_moved_stack_ = false;
  /// The flags at the start are the loop counter's.
  Registers guessed_ = kFlags;
  /// Those that depend on a load that is moved ahead.
  Registers ahead_ = 0;
};

std::vector<SliceStep> slice_of(const Path& path, Registers address, const Strides& strides) {
  const std::vector<std::optional<Registers>> needs = needs_along(path, address);
  if (path.empty() || !needs[0]) return {};
  std::vector<SliceStep> slice;
  SliceCheck check;
  for (size_t at = 0; at < path.size(); ++at) {
    if (const std::optional<Registers> needed = needs[at]) {
      const auto stride = strides.find(path[at]->pc);
      const bool moves =
          stride != strides.end() && !check.has_branched() && varying_address(*path[at]);
      slice.push_back({path[at], moves ? stride->second : 0, *needed});
      if (slice.size() > kMostSliceSteps || !check.admits(slice.back())) return {};
    }
    check.pass(*path[at]);
  }
  return check.leads_ahead(address) ? slice : std::vector<SliceStep>();
}

}  // namespace

bool is_division(const Instruction& it) {
  return it.mnemonic == ZYDIS_MNEMONIC_DIV || it.mnemonic == ZYDIS_MNEMONIC_IDIV;
}

std::vector<SliceStep> address_slice(ModuleCode& code, const Target& target) {
  const std::optional<native::Address> address = varying_address(code.at(target.pc));
  if (!address) return {};
  const Strides strides = strided_loads(code, target);
  std::vector<SliceStep> best;
  const auto loads_ahead = [](const std::vector<SliceStep>& slice) {
    return std::ranges::count_if(slice, [](const SliceStep& it) { return it.stride != 0; });
  };
  for (size_t tried = 0; const auto& [source, stride] : strides) {
    if (++tried > kMostSources) break;
    if (code.dead_among(source, kFlags) == 0) continue;
    std::vector<SliceStep> slice =
        slice_of(path_between(code, source, target.pc),
                 bit_of(address->base) | bit_of(address->index), strides);
    if (loads_ahead(slice) > loads_ahead(best)) best = std::move(slice);
  }
  return best;
}

}  // namespace refprof::patch
