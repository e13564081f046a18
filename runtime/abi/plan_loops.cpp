// The part of the plan's parser that reads the steps of loops.
#include <utility>

#include "abi/plan_parser.h"
#include "abi/plan_words.h"

namespace refprof {

using namespace plan_words;

bool PlanParser::read_step(LoopStep& step) {
  using Kind = LoopStep::Kind;
  static_assert(kMaxLoopSteps == 1024);
  if (++loop_.steps > kMaxLoopSteps) return refuse("a loop has at most 1024 steps");
  const bool needs_hook = step.kind == Kind::add || step.kind == Kind::stream;
  if (needs_hook && !loop_.is_in_hook) return refuse("a `hook` line must come first");
  loop_.is_in_hook = needs_hook || step.kind == Kind::hook;
  loop_.ends_in_copy = step.kind == Kind::copy;
  switch (step.kind) {
    case Kind::copy:
      if (!read_instruction(step)) return false;
      if (step.address < loop_.end_address) return refuse("the copies must be in order of address");
      loop_.end_address = step.address + step.length;
      return true;
    case Kind::enter:
      return loop_.is_entered = true;
    case Kind::count:
      return !std::exchange(loop_.is_counted, true) || refuse("a loop has one `count`");
    case Kind::hook:
      for (uint8_t saved = 0; !peek_word(words_).empty();) {
        if (!read_register(saved)) return false;
        step.saved |= static_cast<uint16_t>(1U << saved);
      }
      return true;
    case Kind::add:
      return read_instruction(step);
    case Kind::stream:
      return read_stream(step);
  }
  return false;
}

bool PlanParser::read_instruction(LoopStep& step) {
  string_view address = take_word(words_);
  if (!skip_prefix(address, "0x") || !read_number(address, step.address, 16) ||
      step.address >> 47 != 0) {
    return refuse("expected an instruction's address, as in 0x11a4");
  }
  string_view digits = take_word(words_);
  do {
    const string_view pair = take_front(digits, 2);
    uint8_t byte = 0;
    if (step.length == step.code.size() || pair.size() != 2 || !read_number(pair, byte, 16)) {
      return refuse("an instruction is 1 to 15 bytes in hex");
    }
    step.code[step.length++] = static_cast<char>(byte);
  } while (!digits.empty());
  if (!skip_word(words_, "relative")) return true;
  return (read_number(take_word(words_), step.relative_at) && step.relative_at > 0 &&
          step.relative_at + sizeof(int32_t) <= step.length) ||
         refuse("`relative` takes the place of a 4-byte distance within the instruction");
}

bool PlanParser::read_register(uint8_t& number) {
  number = static_cast<uint8_t>(index_among(kRegisterNames, take_word(words_)));
  return (number < kRegisterNames.size() && kRegisterNames[number] != "rsp") ||
         refuse("expected a 64-bit register other than rsp");
}

bool PlanParser::read_stream(LoopStep& step) {
  static_assert(kMaxStreamDistance == 128 && kMaxStreamOffsets == 6);
  constexpr const char* kForm =
      "expected `stream REGISTER using OTHER distance N offsets N...`, with a distance from 1 to "
      "128 and 1 to 6 offsets";
  if (!read_register(step.source)) return false;
  if (!skip_word(words_, "using")) return refuse(kForm);
  if (!read_register(step.scratch)) return false;
  if (step.source == step.scratch || !skip_word(words_, "distance") ||
      !read_number(take_word(words_), step.distance) || step.distance - 1 >= kMaxStreamDistance ||
      !skip_word(words_, "offsets")) {
    return refuse(kForm);
  }
  do {
    if (step.offset_count == kMaxStreamOffsets ||
        !read_number(take_word(words_), step.offsets[step.offset_count++])) {
      return refuse(kForm);
    }
  } while (!peek_word(words_).empty());
  return true;
}

bool PlanParser::end_entry() {
  return entry_ != PlanLine::Kind::loop ||
         (loop_.is_entered && loop_.is_counted && loop_.ends_in_copy) ||
         refuse("the loop before this line needs an `enter`, a `count`, and a `copy` at its end");
}

}  // namespace refprof
