// The names that a result refers to by index. With them it can be shown without the binaries.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "base/lists.h"
#include "program/objects/address_space.h"
#include "program/objects/code_map.h"
#include "program/symbols/frame.h"

namespace refprof {

/// What an instruction is known by in another build. All is 0 if its code could not be read.
struct CodeMark {
  /// See program/code/shapes.h.
  uint32_t shape = 0;
  uint64_t function_start = 0;
  /// A hash of its function's code that does not depend on where anything lies.
  uint64_t function_print = 0;
  bool operator==(const CodeMark&) const = default;
};

/// The innermost loop of its function that holds an instruction.
struct LoopMark {
  /// The offset of the loop's first instruction; 0 if there is no loop, or none was looked for.
  uint64_t head = 0;
  /// In the user's code, if the loop was inlined there.
  Frame place;
  bool operator==(const LoopMark&) const = default;
};

/// An instruction and its place in the source.
struct Instruction {
  Pc pc;
  InlineChain frames;
  CodeMark mark;
  LoopMark loop;
  bool operator==(const Instruction&) const = default;

  /// The function whose machine code holds it; empty if unknown.
  std::string_view function() const {
    return frames.empty() ? std::string_view() : frames.back().function;
  }
};

/// Where objects come from, as a person would name it: the source line that allocates, a global
/// variable, a module's unnamed data, the stack, or other memory.
struct Origin {
  RegionKind kind = RegionKind::none;
  /// The user's call that allocates, or the start of the variable.
  Pc pc;
  /// The source line of that call, or the variable's name as `function`.
  Frame place;
  uint64_t allocations = 0;
  uint64_t allocated_bytes = 0;
  bool operator==(const Origin&) const = default;

  using Key = std::tuple<RegionKind, uint32_t, uint64_t, std::string>;
  /// Inlining and unrolling copy a call; the copies on one line are one origin.
  Key key() const {
    return {kind, pc.module, place.line != 0 ? place.line : pc.offset, place.file};
  }
};

struct Catalog {
  std::vector<Module> modules;
  /// Indexed by PcId.
  std::vector<Instruction> instructions;
  std::vector<Origin> origins;
  /// The names of the events, if the profile is of plain counts from CSV and not of a run. Event N
  /// is counted as an instruction at offset N of the one module, which is no file.
  std::vector<std::string> events;
  bool operator==(const Catalog&) const = default;

  bool has_plain_events() const { return !events.empty(); }
  const std::string& event_of(std::span<const PcId> signature) const {
    return events[instructions[signature.front()].pc.offset];
  }

  // Stored profiles, JSON and other tools' formats know only code in files. They get event N as
  // offset 0 of module N, whose path is the event's name. Code is exported as it is.
  static constexpr const char* kEventIdentity = "event:";
  Pc exported_pc(const Pc& pc) const {
    return has_plain_events() ? Pc{static_cast<uint32_t>(pc.offset), 0} : pc;
  }
  const std::string& exported_path(const Pc& pc) const {
    return has_plain_events() ? events[pc.offset] : modules[pc.module].path;
  }
  std::vector<Module> exported_modules() const {
    if (!has_plain_events()) return modules;
    return mapped(events, [](const std::string& it) { return Module{it, kEventIdentity + it}; });
  }
};

}  // namespace refprof
