#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "program/objects/address_space.h"
#include "program/objects/code_map.h"
#include "program/symbols/frame.h"

namespace refprof {

/// An instruction and its place in the source.
struct Instruction {
  Pc pc;
  InlineChain frames;
  bool operator==(const Instruction&) const = default;
};

/// Where objects come from, as a person would name it: an allocation site, a global variable,
/// a module's unnamed data, the stack, or other memory.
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
  /// Inlining and unrolling copy a call; to a person the copies on one line are one site.
  Key key() const {
    return {kind, pc.module, place.line != 0 ? place.line : pc.offset, place.file};
  }
};

/// The names in a result. It needs no binary to be read.
struct Catalog {
  std::vector<Module> modules;
  /// Indexed by PcId.
  std::vector<Instruction> instructions;
  std::vector<Origin> origins;
  bool operator==(const Catalog&) const = default;

  /// It is of a plain frequency profile, where a signature is one named event.
  bool has_plain_events() const { return !modules.empty() && modules.front().is_event(); }
  const std::string& event_of(std::span<const PcId> signature) const {
    return modules[instructions[signature.front()].pc.module].path;
  }
};

}  // namespace refprof
