// Runs code natively and in the copy, and compares all registers, flags and memory.
#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>
#include <set>

#include "base/bytes.h"
#include "base/error.h"
#include "copy/puppet.h"
#include "copy/random_code.h"

namespace refprof::native {
namespace {

constexpr uint64_t kArithmeticFlags = 0x8d5;
constexpr uint64_t kDirectionFlag = 0x400;

std::string describe(const Registers& it, uint64_t flags = kArithmeticFlags | kDirectionFlag) {
  std::string text = fmt::format("rip {:x} flags {:x}:", it.rip, it.eflags & flags);
  for (const auto each : {it.rax, it.rcx, it.rdx, it.rbx, it.rsp, it.rbp, it.rsi, it.rdi, it.r8,
                          it.r9, it.r10, it.r11, it.r12, it.r13, it.r14, it.r15}) {
    text += fmt::format(" {:x}", each);
  }
  return text;
}

/// The processor may save a part that is all zeros as unused, and that is no difference.
std::string vectors_of(const MachineState& state) {
  return std::string(state.vectors).replace(512, 8, "");
}

void expect_same(const MachineState& copied, const MachineState& native) {
  // An instruction that faults may show other values of the flags that it is about to overwrite.
  const uint64_t flags = kDirectionFlag | (native.signal == SIGTRAP ? kArithmeticFlags : 0);
  EXPECT_EQ(describe(copied.registers, flags), describe(native.registers, flags));
  EXPECT_TRUE(vectors_of(copied) == vectors_of(native));
  EXPECT_TRUE(copied.data == native.data);
  EXPECT_EQ(copied.signal, native.signal);
  EXPECT_EQ(copied.fault_address, native.fault_address);
}

/// Returns how many instructions ran.
size_t compare(Puppet& puppet, const MachineState& start, bool with_signals, bool counts_accesses) {
  std::vector<Registers> steps;
  const MachineState native = puppet.run_natively(start, steps);
  const MachineState copied = puppet.run_in_copy(start);
  expect_same(copied, native);
  if (!with_signals) return steps.size();
  std::set<std::string> states;
  for (const Registers& it : steps) states.insert(describe(it));
  size_t landings = 0;
  puppet.run_with_signals(start, [&](const Registers& seen, const MachineState& end) {
    ++landings;
    if (testing::Test::HasFailure()) return;
    const bool is_at_fault = native.signal != SIGTRAP && seen.rip == native.registers.rip;
    EXPECT_TRUE(states.contains(describe(seen)) || is_at_fault) << describe(seen);
    expect_same(end, native);
    EXPECT_TRUE(!counts_accesses || end.recorded_bytes == copied.recorded_bytes) << describe(seen);
  });
  EXPECT_GE(landings, steps.size() / 2);
  return steps.size();
}

void compare_random_code(int sequences, int instructions, bool with_signals) {
  for (const RecordingChoices choices : {RecordingChoices{}, RecordingChoices{true, true}}) {
    Puppet puppet(choices);
    size_t steps = 0;
    for (int seed = 1; seed <= sequences && !testing::Test::HasFailure(); ++seed) {
      SCOPED_TRACE(fmt::format("seed {}, keeps all: {}", seed, choices.keeps_stack));
      const uint64_t address = puppet.code_address(seed % 3 == 0);
      const MachineState start = puppet.random_state(seed, address);
      const RandomCode code =
          random_code(seed + 1000 * choices.keeps_stack, instructions,
                      {address, Puppet::data_address() + 1024, start.registers.fs_base});
      puppet.write_code(address, code.bytes);
      // With the stack's accesses, the handler's return is one more.
      steps += compare(puppet, start, with_signals, !code.has_repeats && !choices.keeps_stack);
    }
    EXPECT_GT(steps, sequences * instructions / 2) << "most sequences fault early";
  }
}

TEST(Copy, RandomCodeGivesTheSameState) { compare_random_code(300, 60, false); }

TEST(Copy, RandomCodeGivesTheSameStateWithASignalAtEachInstruction) {
  compare_random_code(12, 25, true);
}

TEST(Copy, BytesThatWereNoInstructionAreCopiedOnceTheyAreOne) {
  Puppet puppet({});
  MachineState start = puppet.random_state(1, puppet.code_address(true));
  start.registers.rdi = Puppet::data_address();
  // A trap, a store and an invalid byte; then a nop, the store and a trap.
  for (const char* code : {"\xcc\x89\x07\x06", "\x90\x89\x07\xcc"}) {
    puppet.write_code(start.registers.rip, code);
    EXPECT_GT(compare(puppet, start, false, false), 0U);
  }
}

int compare_bytes(const void* left, const void* right) { return std::memcmp(left, right, 1); }

TEST(Copy, LibraryFunctionsGiveTheSameStateWithASignalAtEachInstruction) {
  const uint64_t data = Puppet::data_address();
  const auto address = [](auto* function) { return reinterpret_cast<uint64_t>(function); };
  // Each is a function and its first four arguments.
  const std::vector<std::array<uint64_t, 5>> calls{
      {address(std::strlen), data},
      {address(std::memmove), data + 70, data + 3, 300},
      {address(std::memcmp), data, data + 64, 21},
      {address(std::strtod), data, 0},
      {address(std::qsort), data + 100, 4, 1, address(compare_bytes)}};
  Puppet puppet({.keeps_values = true});
  for (const auto& [function, first, second, third, fourth] : calls) {
    MachineState start = puppet.random_state(1, function);
    start.data.replace(0, 8, "-2.5e-1", 8);
    Registers& it = start.registers;
    std::tie(it.rdi, it.rsi, it.rdx, it.rcx) = std::tuple(first, second, third, fourth);
    it.rsp -= 8;
    start.data.replace(it.rsp - data, 8, bytes_of(puppet.code_address(false)));
    // The first call binds the library's own symbols.
    std::vector<Registers> ignored;
    puppet.run_natively(start, ignored);
    EXPECT_GT(compare(puppet, start, true, true), 5);
  }
}

}  // namespace
}  // namespace refprof::native
