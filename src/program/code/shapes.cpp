// Hashes instructions from Zydis's quick decoding, which does not work out their operands.
#include "program/code/shapes.h"

#include <Zydis/Zydis.h>

#include "base/bytes.h"
#include "base/numbers.h"

namespace refprof {

namespace {

constexpr int kFollowingInstructions = 3;
/// A displacement from here on is taken for an address, and a smaller one for a field's offset.
constexpr int64_t kLeastAddress = 1 << 16;

struct Outline {
  uint64_t hash = 0;
  /// 0 if the bytes are no instruction.
  uint8_t length = 0;
  bool is_padding = false;
  /// What follows it may belong to another function.
  bool may_be_last = false;
};

/// The scale of the index and the offset of the field, as far as a memory operand has them.
uint64_t outline_of_address(const ZydisDecodedInstruction& it, const ZydisDecoderContext& context) {
  const auto& raw = it.raw;
  const bool has_sib = (it.attributes & ZYDIS_ATTRIB_HAS_SIB) != 0;
  const bool has_index = has_sib && (raw.sib.index != 4 || context.vector_unified.X != 0);
  const int base = has_sib ? raw.sib.base : raw.modrm.rm;
  const bool is_variable = (raw.modrm.mod == 0 && base == 5) ||
                           (base == 4 && context.vector_unified.B == 0) ||
                           (it.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS) != 0 ||
                           std::abs(raw.disp.value) >= kLeastAddress;
  const uint64_t field = is_variable ? 0 : raw.disp.value + kLeastAddress;
  return (field << 3 | (has_index ? raw.sib.scale + 1 : 0)) << 8 | it.opcode;
}

Outline outline_of(std::string_view code) {
  static const ZydisDecoder kDecoder = [] {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
  }();
  ZydisDecoderContext context;
  ZydisDecodedInstruction it;
  if (ZYAN_FAILED(
          ZydisDecoderDecodeInstruction(&kDecoder, &context, code.data(), code.size(), &it)))
    return {};
  const bool has_address = (it.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && it.raw.modrm.mod != 3;
  const uint64_t traits = (has_address ? outline_of_address(it, context) << 20 : 0) |
                          it.avx.vector_length << 8 | it.operand_width;
  const ZydisMnemonic name = it.mnemonic;
  // Zydis's numbers differ between its releases, and its names do not.
  return {hash_bytes(ZydisMnemonicGetString(name), traits), it.length, name == ZYDIS_MNEMONIC_NOP,
          name == ZYDIS_MNEMONIC_JMP || name == ZYDIS_MNEMONIC_RET || name == ZYDIS_MNEMONIC_CALL ||
              name == ZYDIS_MNEMONIC_UD2 || name == ZYDIS_MNEMONIC_HLT};
}

/// `next` gives the instruction, and then each one after it.
uint32_t shape_from(auto next) {
  Outline last = next();
  const uint64_t own = last.hash;
  uint64_t all = own;
  for (int count = 0; count < kFollowingInstructions && last.length != 0 && !last.may_be_last;) {
    last = next();
    if (last.is_padding) continue;
    all = scrambled(all) + last.hash;
    ++count;
  }
  return std::max(static_cast<uint32_t>(own >> 48 << 16 | scrambled(all) >> 48), 1U);
}

/// A function's instructions, read once for all that are to be marked in it.
class OutlinedFunction {
 public:
  OutlinedFunction(const ElfFile& file, const Symbol& symbol) : start_(symbol.start) {
    const std::string_view code = file.bytes_at(start_).substr(0, symbol.end - start_);
    for (size_t at = 0; at < code.size();) {
      const Outline outline = outlines_.emplace_back(outline_of(code.substr(at)));
      offsets_.push_back(at);
      at += std::max<size_t>(outline.length, 1);
      print_ = scrambled(print_) + outline.hash + outline.length;
    }
  }

  /// The address may lie inside its instruction, as that of a call does.
  CodeMark mark_at(uint64_t address) const {
    size_t at = std::ranges::upper_bound(offsets_, address - start_) - offsets_.begin() - 1;
    return {shape_from([&] { return at < outlines_.size() ? outlines_[at++] : Outline(); }), start_,
            print_};
  }

 private:
  uint64_t start_;
  uint64_t print_ = 0;
  std::vector<Outline> outlines_;
  std::vector<uint64_t> offsets_;
};

/// The stubs that lead to other modules all look alike, and the linker orders them as it pleases.
/// So each is a function of its own, known by the name that it imports.
CodeMark mark_of_stub(const ControlFlow& flow, uint64_t address) {
  const std::string_view code = flow.file().bytes_at(address);
  const std::optional<x86::Operation> jump = x86::decode(code, address);
  const uint32_t shape = shape_of(code);
  return {shape, address, hash_bytes(jump ? flow.callees().name_of_callee(*jump) : "", shape)};
}

void mark_in_module(const ControlFlow& flow, std::span<const Pc> pcs, std::span<const PcId> chosen,
                    std::span<CodeMark> marks) {
  std::vector<ElfSection> stubs = flow.file().sections();
  std::erase_if(stubs, [](const ElfSection& it) {
    return !it.name.ends_with("plt") && !it.name.starts_with(".plt");
  });
  std::map<const Symbol*, std::vector<PcId>> by_function;
  for (const PcId id : chosen) {
    const uint64_t offset = pcs[id].offset;
    const auto holds = [&](const ElfSection& stub) { return offset - stub.sh_addr < stub.sh_size; };
    const Symbol* symbol = std::ranges::any_of(stubs, holds) ? nullptr : flow.function_at(offset);
    if (symbol == nullptr) {
      marks[id] = mark_of_stub(flow, offset);
    } else {
      by_function[symbol].push_back(id);
    }
  }
  for (const auto& [symbol, members] : by_function) {
    const OutlinedFunction function(flow.file(), *symbol);
    for (const PcId id : members) marks[id] = function.mark_at(pcs[id].offset);
  }
}

}  // namespace

uint32_t shape_of(std::string_view code) {
  return shape_from([&] {
    const Outline outline = outline_of(code);
    code.remove_prefix(outline.length);
    return outline;
  });
}

std::vector<CodeMark> marks_of(const CodeMap& run, LoopCode& code) {
  std::map<uint32_t, std::vector<PcId>> by_module;
  for (const PcId id : run.used()) by_module[run.pcs()[id].module].push_back(id);
  std::vector<CodeMark> marks(run.pcs().size());
  for (const auto& [module, chosen] : by_module) {
    if (const ControlFlow* flow = code.flow_of(module))
      mark_in_module(*flow, run.pcs(), chosen, marks);
  }
  return marks;
}

void add_marks(Catalog& catalog, std::span<const CodeMark> marks) {
  for (size_t pc = 0; pc < marks.size(); ++pc) catalog.instructions[pc].mark = marks[pc];
}

}  // namespace refprof
