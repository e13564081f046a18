// Finds a place and registers for a hook that notes an instruction's address.
#include <Zydis/Zydis.h>

#include <bit>

#include "program/patch/hooks.h"

namespace refprof::patch {
namespace {

/// How far before its instruction a hook may go, to where the flags are dead.
constexpr int kMostHoisted = 6;

std::optional<uint64_t> place_before(ModuleCode& code, uint64_t pc, Registers address) {
  for (int hoisted = 0; code.dead_among(pc, kFlags) == 0; ++hoisted) {
    const Instruction* before = code.only_predecessor(pc);
    if (before == nullptr || (outputs_of(*before) & address) != 0 || hoisted == kMostHoisted)
      return {};
    pc = before->pc;
  }
  return pc;
}

}  // namespace

std::optional<native::Address> varying_address(const Instruction& it) {
  if (it.memory.size() != 1 || it.wide || it.memory[0].absolute ||
      it.mnemonic == ZYDIS_MNEMONIC_XLAT)
    return {};
  const native::Address& address = it.memory[0].address;
  const Registers used = bit_of(address.base) | bit_of(address.index);
  if (address.segment != 0 || address.is_32_bit || (used & ~bit_of(native::kRsp)) == 0) return {};
  return address;
}

Register take_register(Registers& free, Registers cheap) {
  const Registers usable = free & ~bit_of(native::kRsp) & ~kFlags;
  const auto taken = static_cast<Register>(
      std::countr_zero(((usable & cheap) != 0 ? usable & cheap : usable) | kFlags));
  free &= ~bit_of(taken);
  return taken;
}

std::optional<Hook> stream_hook(ModuleCode& code, const Target& target, uint32_t distance) {
  const std::optional<native::Address> address = varying_address(code.at(target.pc));
  if (!address || address->base == native::kRsp) return {};
  const Registers used = bit_of(address->base) | bit_of(address->index);
  const std::optional<uint64_t> at = place_before(code, target.pc, used);
  if (!at) return {};
  const Registers dead = code.dead_among(*at, kCallerSaved);
  Registers free = kCallerSaved & ~used;
  Hook hook{*at, {{.kind = LoopStep::Kind::hook}}};
  LoopStep stream{.kind = LoopStep::Kind::stream,
                  .source = address->base,
                  .scratch = take_register(free, dead),
                  .distance = distance};
  int32_t displacement = address->displacement;
  if (address->index != native::kNoRegister) {
    const Register sum = take_register(free, dead);
    hook.steps.push_back(added_step([&](native::Assembler& out) { out.compute(sum, *address); }));
    stream.source = sum;
    displacement = 0;
  }
  for (const int32_t offset : target.offsets) {
    stream.offsets.at(stream.offset_count++) = static_cast<int32_t>(int64_t{displacement} + offset);
  }
  hook.steps.push_back(stream);
  hook.steps[0].saved = static_cast<uint16_t>(kCallerSaved & ~used & ~free & ~dead);
  return hook;
}

}  // namespace refprof::patch
