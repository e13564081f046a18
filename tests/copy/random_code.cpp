// Decodes random bytes, keeps the harmless instructions, and loads their address registers first.
#include "copy/random_code.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <random>
#include <span>

#include "base/bytes.h"

namespace refprof::native {
namespace {

class CodeMaker {
 public:
  CodeMaker(uint64_t seed, const CodePlaces& places) : random_(seed), places_(places) {
    ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  }

  void add_item() {
    std::string& code = made.bytes;
    const int kind = below(16);
    if (kind == 0 || kind == 1) {
      // A conditional branch, loop or jrcxz over the next instruction.
      put({kind == 0 ? 0x70 + below(16) : 0xe0 + below(4), 0});
      const size_t start = code.size();
      add_instruction();
      code[start - 1] = static_cast<char>(code.size() - start);
    } else if (kind == 2) {
      // jmp over; f: an instruction, ret; over: call f, directly or through a register.
      put({0xeb, 0});
      const size_t start = code.size();
      add_instruction(false);
      put({0xc3});
      code[start - 1] = static_cast<char>(code.size() - start);
      if (below(2) == 0) {
        put({0xe8});
        code += bytes_of(static_cast<int32_t>(start - code.size() - 4));
      } else {
        const int target = 8 + below(4);
        set(target, places_.code + start);
        put({0x41, 0xff, 0xd0 | (target & 7)});
      }
    } else {
      add_instruction();
    }
  }

  RandomCode made;

 private:
  int below(int bound) { return static_cast<int>(random_() % bound); }
  void put(std::initializer_list<int> bytes) {
    for (const int byte : bytes) made.bytes += static_cast<char>(byte);
  }
  void set(int number, uint64_t value) {
    put({0x48 | number >> 3, 0xb8 | (number & 7)});
    made.bytes += bytes_of(value);
  }
  static int number_of(ZydisRegister it) {
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, it) - ZYDIS_REGISTER_RAX;
  }

  /// It favours r10, r11 and operands relative to rip, which the copy must work round.
  std::string random_bytes() {
    std::string bytes;
    const auto add = [&](int byte) { bytes += static_cast<char>(byte); };
    if (below(4) == 0) add(std::array{0x66, 0xf2, 0xf3, 0xf0, 0x64}[below(5)]);
    const int form = below(8);
    if (form < 4) add(below(2) == 0 ? 0x40 + below(16) : 0x4d + 2 * below(2));
    if (form == 3 || form == 4) add(0x0f);
    if (form == 5)
      bytes += {'\xc4', static_cast<char>(below(8) << 5 | (1 + below(3))),
                static_cast<char>(random_() | 0x78 * below(2))};
    if (form == 6 && below(2) == 0)
      bytes += {'\xc5', static_cast<char>(random_() | 0x78 * below(2))};
    if (form == 6 && bytes.empty())
      bytes += {'\x62', static_cast<char>(below(16) << 4 | (1 + below(3))),
                static_cast<char>(random_() | 0x7c), static_cast<char>(0x48 | below(8))};
    add(below(256));
    add(std::array{below(256), below(8) << 3 | 5, (below(256) & 0xc9) | 0x12}[below(3)]);
    while (bytes.size() < ZYDIS_MAX_INSTRUCTION_LENGTH) add(below(256));
    return bytes;
  }

  static bool is_harmless(const ZydisDecodedInstruction& it, bool may_use_stack) {
    constexpr std::array kCategories{
        ZYDIS_CATEGORY_BINARY,    ZYDIS_CATEGORY_LOGICAL,   ZYDIS_CATEGORY_DATAXFER,
        ZYDIS_CATEGORY_SHIFT,     ZYDIS_CATEGORY_ROTATE,    ZYDIS_CATEGORY_CMOV,
        ZYDIS_CATEGORY_SETCC,     ZYDIS_CATEGORY_SEMAPHORE, ZYDIS_CATEGORY_CONVERT,
        ZYDIS_CATEGORY_STRINGOP,  ZYDIS_CATEGORY_SSE,       ZYDIS_CATEGORY_AVX,
        ZYDIS_CATEGORY_AVX2,      ZYDIS_CATEGORY_AVX512,    ZYDIS_CATEGORY_BMI1,
        ZYDIS_CATEGORY_BMI2,      ZYDIS_CATEGORY_VFMA,      ZYDIS_CATEGORY_BROADCAST,
        ZYDIS_CATEGORY_LOGICAL_FP};
    constexpr std::array kOthers{ZYDIS_MNEMONIC_LEA,  ZYDIS_MNEMONIC_STD, ZYDIS_MNEMONIC_CLD,
                                 ZYDIS_MNEMONIC_CMC,  ZYDIS_MNEMONIC_BSF, ZYDIS_MNEMONIC_BSR,
                                 ZYDIS_MNEMONIC_LAHF, ZYDIS_MNEMONIC_SAHF};
    if ((it.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) != 0 || it.address_width != 64 ||
        it.mnemonic == ZYDIS_MNEMONIC_DIV || it.mnemonic == ZYDIS_MNEMONIC_IDIV ||
        (it.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && !__builtin_cpu_supports("avx512bw"))) {
      return false;
    }
    if (it.mnemonic == ZYDIS_MNEMONIC_PUSH || it.mnemonic == ZYDIS_MNEMONIC_POP)
      return may_use_stack;
    return std::ranges::count(kCategories, it.meta.category) +
               std::ranges::count(kOthers, it.mnemonic) >
           0;
  }

  static bool is_harmless(const ZydisDecodedOperand& it) {
    if (it.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      return ZydisRegisterGetClass(it.reg.value) != ZYDIS_REGCLASS_SEGMENT &&
             (number_of(it.reg.value) != 4 || it.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN);
    }
    if (it.type != ZYDIS_OPERAND_TYPE_MEMORY) return true;
    if (it.mem.base == ZYDIS_REGISTER_RSP) return it.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    return it.mem.base != ZYDIS_REGISTER_NONE && it.mem.base != it.mem.index &&
           it.mem.segment != ZYDIS_REGISTER_GS && it.mem.type != ZYDIS_MEMOP_TYPE_VSIB &&
           (it.mem.base != ZYDIS_REGISTER_RIP || it.mem.segment != ZYDIS_REGISTER_FS);
  }

  void add_instruction(bool may_use_stack = true) {
    ZydisDecodedInstruction it;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all;
    std::string bytes;
    do {
      bytes = random_bytes();
    } while (!ZYAN_SUCCESS(
                 ZydisDecoderDecodeFull(&decoder_, bytes.data(), bytes.size(), &it, all.data())) ||
             !is_harmless(it, may_use_stack) ||
             !std::all_of(all.begin(), all.begin() + it.operand_count,
                          [](auto& each) { return is_harmless(each); }));
    bytes.resize(it.length);
    if (it.meta.category == ZYDIS_CATEGORY_STRINGOP) {
      set(1, below(20));
      made.has_repeats = true;
    }
    for (const ZydisDecodedOperand& operand : std::span(all).first(it.operand_count)) {
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.base == ZYDIS_REGISTER_RSP)
        continue;
      const uint64_t address = places_.data + 64 * below(8);
      if (operand.mem.base == ZYDIS_REGISTER_RIP) {
        const uint64_t end = places_.code + made.bytes.size() + it.length;
        bytes.replace(it.raw.disp.offset, 4, bytes_of(static_cast<int32_t>(address - end)));
        continue;
      }
      const uint64_t index = operand.mem.index != ZYDIS_REGISTER_NONE ? random_() : 0;
      if (operand.mem.index != ZYDIS_REGISTER_NONE) set(number_of(operand.mem.index), index);
      set(number_of(operand.mem.base),
          address - operand.mem.disp.value - index * operand.mem.scale -
              (operand.mem.segment == ZYDIS_REGISTER_FS ? places_.fs_base : 0));
    }
    made.bytes += bytes;
  }

  std::mt19937_64 random_;
  CodePlaces places_;
  ZydisDecoder decoder_{};
};

}  // namespace

RandomCode random_code(uint64_t seed, int instructions, const CodePlaces& places) {
  CodeMaker maker(seed, places);
  for (int count = 0; count < instructions; ++count) maker.add_item();
  maker.made.bytes += '\xcc';
  return maker.made;
}

}  // namespace refprof::native
