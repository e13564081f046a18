// Decodes with Zydis, and sorts instructions into the kinds that the copy treats differently.
#include "input/copy/instruction.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <span>

namespace refprof::native {
namespace {

using Decoded = ZydisDecodedInstruction;
using Operands = std::span<const ZydisDecodedOperand>;

template <typename Value, typename... Others>
bool is_any(Value value, Others... others) {
  return ((value == others) || ...);
}

Register general_register(ZydisRegister it) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, it);
  return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
             ? static_cast<Register>(whole - ZYDIS_REGISTER_RAX)
             : kNoRegister;
}

uint16_t bit_of(ZydisRegister it) { return static_cast<uint16_t>(1U << general_register(it)); }

bool is_relative(const ZydisDecodedOperand& operand) {
  return is_any(operand.mem.base, ZYDIS_REGISTER_RIP, ZYDIS_REGISTER_EIP);
}

bool only_names_memory(const Decoded& decoded) {
  return is_any(decoded.meta.category, ZYDIS_CATEGORY_WIDENOP, ZYDIS_CATEGORY_NOP,
                ZYDIS_CATEGORY_PREFETCH, ZYDIS_CATEGORY_PREFETCHWT1, ZYDIS_CATEGORY_CLFLUSHOPT,
                ZYDIS_CATEGORY_CLWB, ZYDIS_CATEGORY_CLDEMOTE, ZYDIS_CATEGORY_MPX) ||
         is_any(decoded.mnemonic, ZYDIS_MNEMONIC_CLFLUSH, ZYDIS_MNEMONIC_UD0, ZYDIS_MNEMONIC_UD1) ||
         decoded.meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512;
}

void note_registers(const Decoded& decoded, Operands operands, Instruction& result) {
  const bool replaces = is_any(decoded.mnemonic, ZYDIS_MNEMONIC_MOV, ZYDIS_MNEMONIC_MOVZX,
                               ZYDIS_MNEMONIC_MOVSX, ZYDIS_MNEMONIC_MOVSXD, ZYDIS_MNEMONIC_LEA);
  for (const ZydisDecodedOperand& operand : operands) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
      result.reads |= static_cast<uint16_t>(bit_of(operand.mem.base) | bit_of(operand.mem.index));
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    const bool is_written = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (is_written) result.writes |= bit_of(operand.reg.value);
    if (!is_written || !replaces || operand.size < 32) result.reads |= bit_of(operand.reg.value);
  }
}

void note_inputs(const Decoded& decoded, Operands operands, Instruction& result) {
  // These can leave their result as it was.
  const bool may_keep = is_any(decoded.mnemonic, ZYDIS_MNEMONIC_BSF, ZYDIS_MNEMONIC_BSR,
                               ZYDIS_MNEMONIC_TZCNT, ZYDIS_MNEMONIC_LZCNT) ||
                        decoded.meta.category == ZYDIS_CATEGORY_CET;
  for (const ZydisDecodedOperand& operand : operands) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
      result.inputs |= static_cast<uint16_t>(bit_of(operand.mem.base) | bit_of(operand.mem.index));
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    if (operand.actions != ZYDIS_OPERAND_ACTION_WRITE || operand.size < 32 || may_keep)
      result.inputs |= bit_of(operand.reg.value);
    if (general_register(operand.reg.value) == kNoRegister &&
        operand.reg.value != ZYDIS_REGISTER_RFLAGS)
      result.has_only_general_registers = false;
  }
  if (is_any(decoded.mnemonic, ZYDIS_MNEMONIC_XOR, ZYDIS_MNEMONIC_SUB) && result.memory.empty() &&
      operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
      operands[0].reg.value == operands[1].reg.value && operands[0].size >= 32) {
    result.inputs = 0;
  }
  if (const ZydisAccessedFlags* flags = decoded.cpu_flags) {
    result.reads_flags = flags->tested != 0;
    result.changes_flags = (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) != 0;
  }
}

int32_t increment_of(const Decoded& decoded, Operands operands) {
  if (operands.size() < 2 || operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER) return 0;
  const ZydisDecodedOperand& source = operands[1];
  const auto constant =
      static_cast<int32_t>(source.type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? source.imm.value.s : 0);
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_INC:
      return 1;
    case ZYDIS_MNEMONIC_DEC:
      return -1;
    case ZYDIS_MNEMONIC_ADD:
      return constant;
    case ZYDIS_MNEMONIC_SUB:
      return static_cast<int32_t>(-int64_t{constant});
    case ZYDIS_MNEMONIC_LEA:
      return source.mem.index == ZYDIS_REGISTER_NONE &&
                     bit_of(source.mem.base) == bit_of(operands[0].reg.value)
                 ? static_cast<int32_t>(source.mem.disp.value)
                 : 0;
    default:
      return 0;
  }
}

MemoryOperand memory_operand(const Decoded& decoded, const ZydisDecodedOperand& operand,
                             const Instruction& result) {
  MemoryOperand memory{
      .address = {general_register(operand.mem.base), general_register(operand.mem.index),
                  std::max<uint8_t>(operand.mem.scale, 1),
                  static_cast<int32_t>(operand.mem.disp.value),
                  operand.mem.segment == ZYDIS_REGISTER_FS ? kFsPrefix : uint8_t{0},
                  decoded.address_width == 32},
      .size_bytes = std::max(operand.size / 8U, 1U),
      .is_read = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
      .is_written = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0};
  Address& address = memory.address;
  if (is_relative(operand)) memory.absolute = result.relative_address;
  if (operand.mem.disp.value != address.displacement) memory.absolute = operand.mem.disp.value;
  if (decoded.mnemonic == ZYDIS_MNEMONIC_XLAT) address.index = kNoRegister;
  const bool is_implied = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
  memory.is_stack_relative =
      address.base == kRsp || (is_implied && decoded.mnemonic == ZYDIS_MNEMONIC_LEAVE);
  if (is_implied && address.base == kRsp) {
    address.is_32_bit = false;
    if (memory.is_written) address.displacement = -static_cast<int32_t>(memory.size_bytes);
  }
  memory.is_word = memory.is_read && operand.size == 64 && !memory.is_stack_relative &&
                   !(memory.absolute && address.segment != 0) &&
                   (operand.element_type != ZYDIS_ELEMENT_TYPE_FLOAT64) &&
                   decoded.meta.category != ZYDIS_CATEGORY_X87_ALU;
  return memory;
}

uint8_t number_of(ZydisRegister it) { return static_cast<uint8_t>(ZydisRegisterGetId(it)); }

/// Whether a masked instruction leaves alone the memory of each element whose bit is clear.
bool masks_memory(const Decoded& decoded, const ZydisDecodedOperand& operand) {
  return decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && decoded.raw.evex.aaa != 0 &&
         decoded.avx.broadcast.mode == ZYDIS_BROADCAST_MODE_INVALID && operand.element_count > 1 &&
         operand.element_count <= 64 && operand.element_size >= 8 &&
         !is_any(decoded.meta.category, ZYDIS_CATEGORY_COMPRESS, ZYDIS_CATEGORY_EXPAND) &&
         is_any(decoded.meta.exception_class, ZYDIS_EXCEPTION_CLASS_E1, ZYDIS_EXCEPTION_CLASS_E2,
                ZYDIS_EXCEPTION_CLASS_E4, ZYDIS_EXCEPTION_CLASS_E5, ZYDIS_EXCEPTION_CLASS_E6,
                ZYDIS_EXCEPTION_CLASS_E11);
}

std::optional<WideInstruction> as_wide(const Decoded& decoded, Operands operands,
                                       const ZydisDecodedOperand& operand) {
  constexpr auto kRepeats = ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
  const auto narrow = [](auto number) { return static_cast<uint8_t>(number); };
  const bool is_evex = decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
  if (decoded.meta.category == ZYDIS_CATEGORY_STRINGOP && (decoded.attributes & kRepeats) != 0)
    return WideInstruction{SiteKind::string, {.element_bytes = narrow(operand.size / 8)}};
  if (operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
    const int index_bytes = (decoded.opcode & 1) != 0 ? 8 : 4;
    const int element_bytes = (is_evex ? decoded.raw.evex.W : decoded.raw.vex.W) != 0 ? 8 : 4;
    const int count = decoded.avx.vector_length / 8 / std::max(index_bytes, element_bytes);
    return WideInstruction{SiteKind::gather,
                           {.element_bytes = narrow(element_bytes),
                            .element_count = narrow(count),
                            .has_vector_mask = !is_evex,
                            .index_bytes = narrow(index_bytes),
                            .scale = operand.mem.scale},
                           is_evex ? decoded.raw.evex.aaa : number_of(operands[2].reg.value),
                           number_of(operand.mem.index)};
  }
  const bool moves_by_vector =
      is_any(decoded.mnemonic, ZYDIS_MNEMONIC_VMASKMOVPS, ZYDIS_MNEMONIC_VMASKMOVPD,
             ZYDIS_MNEMONIC_VPMASKMOVD, ZYDIS_MNEMONIC_VPMASKMOVQ);
  if (!moves_by_vector && !masks_memory(decoded, operand)) return std::nullopt;
  return WideInstruction{SiteKind::masked,
                         {.element_bytes = narrow(operand.element_size / 8),
                          .element_count = narrow(operand.element_count),
                          .has_vector_mask = moves_by_vector},
                         is_evex ? decoded.raw.evex.aaa : number_of(operands[1].reg.value)};
}

void note_prefix(const Decoded& decoded, Operands operands, Instruction& result) {
  using Prefix = Instruction::Prefix;
  result.modrm_offset = decoded.raw.modrm.offset;
  result.prefix_offset = decoded.raw.prefix_count;
  if (!is_any(decoded.encoding, ZYDIS_INSTRUCTION_ENCODING_LEGACY,
              ZYDIS_INSTRUCTION_ENCODING_3DNOW)) {
    result.prefix =
        result.code[result.prefix_offset] == '\xc5' ? Prefix::short_vex : Prefix::long_vex;
  } else if ((decoded.attributes & ZYDIS_ATTRIB_HAS_REX) != 0) {
    result.prefix = Prefix::rex;
    result.prefix_offset = decoded.raw.rex.offset;
  } else if (decoded.length == ZYDIS_MAX_INSTRUCTION_LENGTH ||
             std::ranges::any_of(operands, [](const ZydisDecodedOperand& it) {
               return it.type == ZYDIS_OPERAND_TYPE_REGISTER && it.reg.value >= ZYDIS_REGISTER_AH &&
                      it.reg.value <= ZYDIS_REGISTER_BH;
             })) {
    result.prefix = Prefix::none_allowed;
  }
}

void note_memory(const Decoded& decoded, Operands operands, Instruction& result) {
  for (const ZydisDecodedOperand& operand : operands) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    if (is_relative(operand)) {
      result.relative_address = result.next() + operand.mem.disp.value;
      note_prefix(decoded, operands, result);
    }
    if (decoded.meta.category == ZYDIS_CATEGORY_PREFETCH &&
        operand.mem.segment != ZYDIS_REGISTER_GS)
      result.prefetched = memory_operand(decoded, operand, result);
    if (!is_any(operand.mem.type, ZYDIS_MEMOP_TYPE_MEM, ZYDIS_MEMOP_TYPE_VSIB) ||
        only_names_memory(decoded)) {
      continue;
    }
    if (operand.mem.segment == ZYDIS_REGISTER_GS) result.flow = Flow::uses_gs;
    result.memory.push_back(memory_operand(decoded, operand, result));
    if (!result.wide) result.wide = as_wide(decoded, operands, operand);
  }
  result.is_atomic = !result.memory.empty() && !result.memory[0].is_stack_relative &&
                     ((decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
                      decoded.mnemonic == ZYDIS_MNEMONIC_XCHG);
}

Flow flow_of(const Decoded& decoded, Operands operands, Instruction& result) {
  if (is_any(decoded.mnemonic, ZYDIS_MNEMONIC_WRGSBASE, ZYDIS_MNEMONIC_LGS)) return Flow::uses_gs;
  if (decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL)
    return decoded.length == 2 ? Flow::system_call : Flow::uncopyable;
  if (decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
      is_any(decoded.mnemonic, ZYDIS_MNEMONIC_IRET, ZYDIS_MNEMONIC_IRETD, ZYDIS_MNEMONIC_IRETQ,
             ZYDIS_MNEMONIC_SYSENTER)) {
    return Flow::uncopyable;
  }
  const bool is_call = decoded.mnemonic == ZYDIS_MNEMONIC_CALL;
  const bool is_jump = decoded.mnemonic == ZYDIS_MNEMONIC_JMP;
  if (decoded.raw.imm[0].is_relative != 0) {
    result.target = result.next() + decoded.raw.imm[0].value.s;
    result.branch_opcode = decoded.opcode_map == ZYDIS_OPCODE_MAP_0F
                               ? static_cast<uint8_t>(decoded.opcode - 0x10)
                               : decoded.opcode;
    if (result.target >> 47 != 0) return Flow::uncopyable;
    return is_call ? Flow::call : is_jump ? Flow::jump : Flow::branch;
  }
  if (decoded.mnemonic == ZYDIS_MNEMONIC_RET) {
    result.popped_bytes = static_cast<uint16_t>(decoded.raw.imm[0].value.u);
    return Flow::ret;
  }
  if (!is_call && !is_jump) return Flow::next;
  if (operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
    result.target_register = general_register(operands[0].reg.value);
  return is_call ? Flow::indirect_call : Flow::indirect_jump;
}

/// The stack pointer gets a value that is not derived from itself or from the frame pointer.
bool may_switch_stacks(const Decoded& decoded, Operands operands) {
  const auto is_register = [&](size_t index, ZydisRegister it) {
    return index < decoded.operand_count_visible &&
           operands[index].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[index].reg.value == it;
  };
  if (decoded.mnemonic == ZYDIS_MNEMONIC_XCHG && is_register(1, ZYDIS_REGISTER_RSP)) return true;
  if (!is_register(0, ZYDIS_REGISTER_RSP)) return false;
  if (decoded.mnemonic == ZYDIS_MNEMONIC_LEA)
    return !is_any(operands[1].mem.base, ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_RBP);
  return is_any(decoded.mnemonic, ZYDIS_MNEMONIC_MOV, ZYDIS_MNEMONIC_XCHG, ZYDIS_MNEMONIC_POP) &&
         !is_register(1, ZYDIS_REGISTER_RBP);
}

}  // namespace

Instruction decode_instruction(uint64_t pc, std::string_view code) {
  static const ZydisDecoder kDecoder = [] {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
  }();
  Instruction result{.pc = pc};
  Decoded decoded;
  ZydisDecoderContext context;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all;
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeInstruction(&kDecoder, &context, code.data(), code.size(), &decoded)) ||
      !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&kDecoder, &context, &decoded, all.data(),
                                               decoded.operand_count))) {
    return result;
  }
  const Operands operands(all.data(), decoded.operand_count);
  result.length = decoded.length;
  code.copy(result.code.data(), decoded.length);
  result.has_32_bit_addresses = decoded.address_width == 32;
  result.flow = flow_of(decoded, operands, result);
  note_registers(decoded, operands, result);
  note_memory(decoded, operands, result);
  note_inputs(decoded, operands, result);
  result.increment = increment_of(decoded, operands);
  result.mnemonic = decoded.mnemonic;
  result.overwrites_flags =
      is_any(decoded.mnemonic, ZYDIS_MNEMONIC_CMP, ZYDIS_MNEMONIC_TEST, ZYDIS_MNEMONIC_ADD,
             ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_AND, ZYDIS_MNEMONIC_OR, ZYDIS_MNEMONIC_XOR);
  result.may_switch_stacks = may_switch_stacks(decoded, operands);
  result.pops_flags = is_any(decoded.mnemonic, ZYDIS_MNEMONIC_POPF, ZYDIS_MNEMONIC_POPFQ);
  result.traps = decoded.meta.category == ZYDIS_CATEGORY_INTERRUPT;
  result.is_padding = is_any(decoded.mnemonic, ZYDIS_MNEMONIC_NOP, ZYDIS_MNEMONIC_INT3);
  return result;
}

}  // namespace refprof::native
