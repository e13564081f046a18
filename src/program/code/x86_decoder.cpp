// Lets Zydis decode each instruction, and reduces the result to an Operation.
#include "program/code/x86_decoder.h"

#include <Zydis/Zydis.h>

#include <array>
#include <span>

namespace refprof::x86 {
namespace {

using Operand = ZydisDecodedOperand;

constexpr uint16_t kCallerSaved = 0b0000'1111'1100'0111;

/// The general-purpose register that `part` belongs to, such as rax for ah; else kNone.
Register whole_register(ZydisRegister part) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
  const bool is_general = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
  return is_general ? whole - ZYDIS_REGISTER_RAX : kNone;
}

Register register_in(const Operand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? whole_register(operand.reg.value) : kNone;
}

std::optional<Address> address_of(const ZydisDecodedOperandMem& memory, uint64_t end) {
  const bool is_thread_local =
      memory.segment == ZYDIS_REGISTER_FS || memory.segment == ZYDIS_REGISTER_GS;
  if (is_thread_local) return std::nullopt;
  const uint64_t origin = memory.base == ZYDIS_REGISTER_RIP ? end : 0;
  return Address{whole_register(memory.base),
                 memory.type == ZYDIS_MEMOP_TYPE_VSIB ? kRsp : whole_register(memory.index),
                 memory.scale == 0 ? 1 : memory.scale,
                 static_cast<int64_t>(origin + memory.disp.value)};
}

Effect control_effect(const ZydisDecodedInstruction& instruction) {
  const bool is_direct = instruction.raw.imm[0].is_relative != 0;
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
      return Effect::padding;
    case ZYDIS_MNEMONIC_CALL:
      return Effect::call;
    case ZYDIS_MNEMONIC_JMP:
      return is_direct ? Effect::jump : Effect::indirect_jump;
    case ZYDIS_MNEMONIC_RET:
      return Effect::exit;
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD2:
      return Effect::trap;
    default:
      return is_direct ? Effect::branch : Effect::other;
  }
}

/// Recognises the instructions with two 64-bit operands that copy, offset or test a pointer.
void describe_pointer_move(ZydisMnemonic name, const Operand& to, const Operand& from,
                           Operation& operation) {
  const Register target = register_in(to);
  const Register source = register_in(from);
  const auto set = [&](Effect effect, Register reg, std::optional<Address> operand) {
    if (reg == kNone) return;
    operation.effect = effect;
    operation.reg = reg;
    operation.operand = operand;
  };
  if (operation.operand) {
    if (name == ZYDIS_MNEMONIC_LEA) set(Effect::compute, target, operation.operand);
    if (name == ZYDIS_MNEMONIC_MOV) set(Effect::load, target, operation.operand);
    if (name == ZYDIS_MNEMONIC_MOV) set(Effect::store, source, operation.operand);
  } else if (source != kNone) {
    if (name == ZYDIS_MNEMONIC_MOV) set(Effect::compute, target, Address{source});
    if (name == ZYDIS_MNEMONIC_ADD) set(Effect::compute, target, Address{target, source});
    if (name == ZYDIS_MNEMONIC_TEST && source == target) set(Effect::test, target, std::nullopt);
  } else if (from.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    const int64_t amount = from.imm.value.s;
    if (name == ZYDIS_MNEMONIC_ADD) set(Effect::compute, target, {{target, kNone, 1, amount}});
    if (name == ZYDIS_MNEMONIC_SUB) set(Effect::compute, target, {{target, kNone, 1, -amount}});
  }
}

void describe_data_flow(const Operand& operand, Operation& operation) {
  // A conditional move may keep the old value.
  const bool reads =
      (operand.actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)) != 0;
  const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  const auto bit_of = [](Register reg) {
    return static_cast<uint16_t>(reg == kNone ? 0 : 1U << reg);
  };
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    const bool is_vector =
        operand.reg.value >= ZYDIS_REGISTER_XMM0 && operand.reg.value <= ZYDIS_REGISTER_ZMM31;
    if (writes) operation.written |= bit_of(register_in(operand));
    if (reads) operation.read |= bit_of(register_in(operand));
    operation.writes_vector |= is_vector && writes;
    operation.reads_vector |= is_vector && reads;
  } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
    if (operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
      operation.read |= bit_of(whole_register(operand.mem.base));
      operation.read |= bit_of(whole_register(operand.mem.index));
    }
    operation.writes_memory |= writes;
    operation.reads_memory |= reads;
  }
}

}  // namespace

std::optional<Operation> decode(std::string_view code, uint64_t address) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction instruction;
  std::array<Operand, ZYDIS_MAX_OPERAND_COUNT> operands;
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &instruction,
                                         operands.data()))) {
    return std::nullopt;
  }
  const ZydisMnemonic name = instruction.mnemonic;
  Operation operation{address, address + instruction.length, control_effect(instruction)};
  for (const Operand& operand : std::span(operands).first(instruction.operand_count)) {
    describe_data_flow(operand, operation);
    if (operand.visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT) continue;
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      operation.operand = address_of(operand.mem, operation.end);
    } else if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.is_relative != 0) {
      operation.destination = operation.end + operand.imm.value.u;
    }
  }
  if (name == ZYDIS_MNEMONIC_CALL || name == ZYDIS_MNEMONIC_SYSCALL)
    operation.written = kCallerSaved;
  if (name == ZYDIS_MNEMONIC_XOR && operation.read == operation.written && !operation.operand &&
      register_in(operands[1]) != kNone)
    operation.read = 0;
  operation.is_prefetch = instruction.meta.category == ZYDIS_CATEGORY_PREFETCH;
  operation.is_atomic = (instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
                        (name == ZYDIS_MNEMONIC_XCHG && operation.operand);
  operation.is_repeated = (instruction.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
                                                     ZYDIS_ATTRIB_HAS_REPNE)) != 0;
  if (name == ZYDIS_MNEMONIC_JZ) operation.taken_if_zero = true;
  if (name == ZYDIS_MNEMONIC_JNZ) operation.taken_if_zero = false;
  if (instruction.operand_width == 64 && instruction.operand_count_visible == 2) {
    describe_pointer_move(name, operands[0], operands[1], operation);
  }
  return operation;
}

std::vector<Operation> decode_range(const ElfFile& file, uint64_t start, uint64_t end) {
  std::vector<Operation> operations;
  std::string_view code = file.bytes_at(start).substr(0, end - start);
  while (const std::optional<Operation> operation = decode(code, start)) {
    operations.push_back(*operation);
    code.remove_prefix(operation->end - start);
    start = operation->end;
  }
  return operations;
}

}  // namespace refprof::x86
