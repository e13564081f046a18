// A wait is a short loop that stores nothing and loads from one place: with a `pause`, or with
// nothing but a test.
#include "input/copy/spin_waits.h"

#include <algorithm>

namespace refprof::native {
namespace {

constexpr std::string_view kPause = "\xf3\x90";
constexpr uint64_t kPauseReachBytes = 48;
constexpr int kLongestWait = 12;

struct Wait {
  uint64_t load;
  unsigned address_registers;
  const CodeBytes& mapping;
  ProgramCode& program;

  bool keeps_waiting(const Instruction& it) const {
    return (it.writes & address_registers) == 0 &&
           std::ranges::none_of(it.memory, &MemoryOperand::is_written);
  }

  /// Whether a path from `pc` leads back to the load, with a pause on the way.
  bool comes_back(uint64_t pc, int steps_left, bool has_paused) const {
    if (pc == load) return has_paused;
    if (steps_left == 0 || pc < mapping.start || pc >= mapping.end) return false;
    const Instruction it = decode_instruction(pc, program.code_at(pc).bytes);
    if (!keeps_waiting(it)) return false;
    has_paused |= it.bytes() == kPause;
    const bool falls_through = it.flow == Flow::next || it.flow == Flow::branch;
    const bool jumps = it.flow == Flow::jump || it.flow == Flow::branch;
    return (falls_through && comes_back(it.next(), steps_left - 1, has_paused)) ||
           (jumps && comes_back(it.target, steps_left - 1, has_paused));
  }
};

}  // namespace

bool is_spin_wait(std::span<const Instruction> rest, const CodeBytes& mapping,
                  ProgramCode& program) {
  const Instruction& load = rest.front();
  if (load.flow != Flow::next || load.memory.size() != 1 || load.memory[0].is_stack_relative)
    return false;
  const Address& address = load.memory[0].address;
  const Wait wait{load.pc, 1U << address.base | 1U << address.index, mapping, program};
  if (!wait.keeps_waiting(load)) return false;
  for (size_t index = 1; index < std::min<size_t>(rest.size(), 3); ++index) {
    const Instruction& it = rest[index];
    if (it.flow == Flow::branch && it.target == load.pc && it.writes == 0 &&
        (load.writes & load.reads) == 0)
      return true;
    if (it.flow != Flow::next || it.writes != 0 || !it.memory.empty()) break;
  }
  const auto has_pause = [&](uint64_t from) {
    return program.code_at(from).bytes.substr(0, kPauseReachBytes).find(kPause) !=
           std::string_view::npos;
  };
  return (has_pause(load.pc) || has_pause(std::max(mapping.start, load.pc - kPauseReachBytes))) &&
         wait.comes_back(load.next(), kLongestWait, false);
}

}  // namespace refprof::native
