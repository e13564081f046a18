// Writes an address's slice as a hook: with its loads moved ahead, and with guards.
#include <Zydis/Zydis.h>

#include <bit>

#include "program/patch/address_slice.h"

namespace refprof::patch {
namespace {

using native::Address;
using native::Arithmetic;
using native::Assembler;

constexpr int32_t kPageBytes = 4096;
/// Nothing is prefetched for so many bytes at the start of each page.
constexpr int64_t kMostAheadBytes = 1024;

ZydisEncoderRequest request_for(const Instruction& it) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  ZydisDecoderDecodeFull(&decoder, it.code.data(), it.length, &decoded, operands.data());
  ZydisEncoderRequest request{};
  ZydisEncoderDecodedInstructionToEncoderRequest(&decoded, operands.data(),
                                                 decoded.operand_count_visible, &request);
  return request;
}

class HookWriter {
 public:
  /// The stack pointer lies `depth` bytes below the program's.
  HookWriter(uint32_t distance, int32_t depth, Registers cheap)
      : distance_(distance), depth_(depth), cheap_(cheap) {}

  bool add(const SliceStep& step) {
    const Instruction& it = *step.instruction;
    changed_ |= it.writes;
    const int64_t ahead =
        step.stride *
        std::min<int64_t>(distance_, kMostAheadBytes / std::max<int64_t>(std::abs(step.stride), 1));
    if (ahead != 0 && !guard_page(step, static_cast<int32_t>(ahead))) return false;
    ZydisEncoderRequest request = request_for(it);
    for (ZydisEncoderOperand& operand : request.operands) {
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
          ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value) ==
              ZYDIS_REGISTER_RSP) {
        return false;
      }
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
      operand.mem.displacement += ahead + (operand.mem.base == ZYDIS_REGISTER_RSP ? depth_ : 0);
    }
    if (is_division(it)) return add_division(step, request);
    if (!it.memory.empty()) return encode(request, it);
    steps.push_back(step_of(LoopStep::Kind::add, it));
    return true;
  }

  void prefetch(const Address& address, int32_t offset) {
    steps.push_back(added_step([&](Assembler& out) { out.prefetch(moved(address, offset)); }));
  }

  Registers changed() const { return changed_; }

  std::vector<LoopStep> steps{{.kind = LoopStep::Kind::hook}};

 private:
  Address moved(Address address, int32_t bytes) const {
    address.displacement = static_cast<int32_t>(int64_t{address.displacement} + bytes +
                                                (address.base == native::kRsp ? depth_ : 0));
    return address;
  }
  template <typename Write>
  void write(Write instruction) {
    steps.push_back(added_step(instruction));
  }
  void skip_if(int opcode) {
    write([&](Assembler& out) { out.bytes({opcode, 0}); });
  }

  Register scratch_outside(Registers needed) {
    Registers free = ~needed & (kFlags - 1);
    const Register scratch = take_register(free, cheap_);
    changed_ |= bit_of(scratch);
    return scratch;
  }

  /// Touches the program's own address first, so that a fault there is the one that it expects.
  bool guard_page(const SliceStep& step, int32_t ahead) {
    const native::MemoryOperand& operand = step.instruction->memory[0];
    const Address own = moved(operand.address, 0);
    const Register scratch = scratch_outside(step.needed);
    if (scratch == native::kNoRegister) return false;
    const int32_t bound =
        ahead > 0 ? kPageBytes - ahead - static_cast<int32_t>(operand.size_bytes) : -ahead;
    write([&](Assembler& out) { out.with_memory(false, 0x84, 0, own); });  // test
    write([&](Assembler& out) { out.compute(scratch, own); });
    write([&](Assembler& out) {
      out.calculate(Arithmetic::bit_and, false, scratch, kPageBytes - 1);
    });
    write([&](Assembler& out) { out.calculate(Arithmetic::compare, false, scratch, bound); });
    skip_if(ahead > 0 ? native::kJumpIfAbove : native::kJumpIfBelow);
    return true;
  }

  /// With a positive divisor, and a high half that only extends the low one, it cannot overflow.
  bool add_division(const SliceStep& step, const ZydisEncoderRequest& division) {
    const Instruction& it = *step.instruction;
    const ZydisEncoderOperand& divisor = division.operands[0];
    const size_t bytes =
        !it.memory.empty()
            ? it.memory[0].size_bytes
            : ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, divisor.reg.value) / 8;
    const Register scratch = scratch_outside(step.needed | it.writes);
    if (bytes < 4 || scratch == native::kNoRegister) return false;
    const bool is_wide = bytes == 8;
    ZydisEncoderRequest load{.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                             .mnemonic = ZYDIS_MNEMONIC_MOV,
                             .operand_count = 2};
    load.operands[0].type = ZYDIS_OPERAND_TYPE_REGISTER;
    load.operands[0].reg.value =
        ZydisRegisterEncode(is_wide ? ZYDIS_REGCLASS_GPR64 : ZYDIS_REGCLASS_GPR32, scratch);
    load.operands[1] = divisor;
    if (!encode(load, it)) return false;
    write([&](Assembler& out) { out.calculate(Arithmetic::compare, is_wide, scratch, 0); });
    skip_if(native::kJumpIfNotGreater);
    const bool is_signed = it.mnemonic == ZYDIS_MNEMONIC_IDIV;
    const auto rex = 0x40 | (is_wide ? 8 : 0);
    // `cdq` or `cqo`, or else `xor edx, edx`; and then the division.
    write([&](Assembler& out) { is_signed ? out.bytes({rex, 0x99}) : out.bytes({0x31, 0xd2}); });
    write([&](Assembler& out) {
      out.bytes({rex | scratch >> 3, 0xf7, (is_signed ? 0xf8 : 0xf0) | (scratch & 7)});
    });
    return true;
  }

  /// The new instruction ends where the original does, so a relative operand keeps its meaning.
  bool encode(const ZydisEncoderRequest& request, const Instruction& original) {
    std::array<char, ZYDIS_MAX_INSTRUCTION_LENGTH> code{};
    ZyanUSize length = code.size();
    if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, code.data(), &length))) return false;
    steps.push_back(
        step_of(LoopStep::Kind::add,
                native::decode_instruction(original.next() - length, {code.data(), length})));
    return true;
  }

  uint32_t distance_;
  int32_t depth_;
  /// Those that cost nothing more to change.
  Registers cheap_;
  Registers changed_ = 0;
};

}  // namespace

std::optional<Hook> look_ahead_hook(ModuleCode& code, const Target& target, uint32_t distance) {
  const std::vector<SliceStep> slice = address_slice(code, target);
  if (slice.empty()) return {};
  const uint64_t at = slice.front().instruction->pc;
  const Registers dead = code.dead_among(at, kCallerSaved);
  Registers cheap = dead;
  for (const SliceStep& step : slice) cheap |= step.instruction->writes;
  // The first pass shows which registers must be saved, and so how far the stack pointer moves.
  Registers saved = 0;
  Hook hook{at};
  for (int pass = 0; pass < 2; ++pass) {
    HookWriter writer(distance, saved == 0 ? 0 : kRedZoneBytes + 8 * std::popcount(saved), cheap);
    if (!std::ranges::all_of(slice, [&](const SliceStep& it) { return writer.add(it); })) return {};
    for (const int32_t offset : target.offsets)
      writer.prefetch(code.at(target.pc).memory[0].address, offset);
    saved = writer.changed() & ~dead;
    hook.steps = std::move(writer.steps);
  }
  hook.steps[0].saved = static_cast<uint16_t>(saved);
  return hook;
}

}  // namespace refprof::patch
