// Compares the decoder with objdump on every instruction of the C library.
#include "program/code/x86_decoder.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>

#include "base/process.h"

namespace refprof::x86 {
namespace {

constexpr std::array<const char*, kRegisters> kNames = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp",
                                                        "rsi", "rdi", "r8",  "r9",  "r10", "r11",
                                                        "r12", "r13", "r14", "r15"};

/// As objdump ends an operand that has a base.
std::string registers_of(const Address& address) {
  if (address.index == kNone) return fmt::format("(%{})", kNames.at(address.base));
  return fmt::format("(%{},%{},{})", kNames.at(address.base), kNames.at(address.index),
                     address.scale);
}

/// The 32-bit or 64-bit register that an instruction has last, which is where its result goes.
Register last_register_of(std::string_view text) {
  const size_t comma = text.rfind(",%");
  if (comma == text.npos) return kNone;
  const std::string_view last = text.substr(comma + 2);
  for (Register reg = 0; reg < kRegisters; ++reg) {
    const std::string_view name = kNames.at(reg);
    const bool is_half = reg < 8 ? last.starts_with('e') && last.substr(1) == name.substr(1)
                                 : last.ends_with('d') && last.starts_with(name);
    if (last == name || is_half) return reg;
  }
  return kNone;
}

void check_against(const Operation& operation, std::string_view text) {
  if (operation.destination != 0) {
    ASSERT_NE(text.find(fmt::format(" {:x} <", operation.destination)), text.npos) << text;
  }
  const bool is_between_registers = text.find('(') == text.npos;
  if (operation.operand && operation.operand->base != kNone && !is_between_registers &&
      text.find("(%e") == text.npos && text.find("z,") == text.npos) {
    const int64_t displacement = operation.operand->displacement;
    const std::string number = displacement == 0 ? "" : fmt::format("{:#x}", displacement);
    ASSERT_NE(text.find(number + registers_of(*operation.operand)), text.npos) << text;
  }
  if (operation.operand && text.find("(%rip)") != text.npos) {
    ASSERT_NE(text.find(fmt::format("# {:x}", operation.operand->displacement)), text.npos) << text;
  }
  const Register last = last_register_of(text);
  if (last == kNone || text.starts_with("bt ") || text.starts_with("kmov")) return;
  const bool compares = text.starts_with("cmp ") || text.starts_with("test ");
  ASSERT_EQ(operation.writes(last), !compares) << text;
}

TEST(X86, DecodesTheCLibraryAsObjdumpDoes) {
  Dl_info library;
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library), 0);
  const CapturedRun listing = run_and_capture(
      {.arguments = {"objdump", "-d", "--insn-width=15", "-j", ".text", library.dli_fname}});
  size_t checked = 0;
  for (const auto line : absl::StrSplit(listing.out, '\n')) {
    const std::vector<std::string> columns = absl::StrSplit(line, '\t');
    // objdump joins `fwait` with the instruction after it.
    if (columns.size() != 3 || columns[1].starts_with("9b ")) continue;
    std::string code;
    for (const auto byte : absl::StrSplit(columns[1], ' ', absl::SkipEmpty()))
      code += static_cast<char>(std::stoi(std::string(byte), nullptr, 16));
    const auto operation = decode(code + "\x90\x90\x90\x90", std::stoull(columns[0], nullptr, 16));
    ASSERT_TRUE(operation) << line;
    ASSERT_EQ(operation->end - operation->start, code.size()) << line;
    ASSERT_NO_FATAL_FAILURE(check_against(*operation, columns[2]));
    ASSERT_FALSE(decode(code.substr(0, code.size() - 1), 0)) << line;
    ++checked;
  }
  EXPECT_GT(checked, 100'000);
}

}  // namespace
}  // namespace refprof::x86
