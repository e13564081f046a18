// Builds names from a catalog's frames and modules, and folds the repeats in a signature.
#include "features/show/places.h"

#include <utility>

#include "base/csv.h"
#include "program/objects/namer.h"

namespace refprof {

namespace {

/// A run of `period` instructions that comes `turns` times in a row.
struct Repeat {
  size_t period = 1;
  size_t turns = 1;
};

/// The repeat at the start of `pcs` that covers most of it.
Repeat leading_repeat(std::span<const PcId> pcs) {
  Repeat best;
  for (size_t period = 1; 2 * period <= pcs.size(); ++period) {
    size_t end = period;
    while (end < pcs.size() && pcs[end] == pcs[end - period]) ++end;
    const size_t turns = end / period;
    if (turns >= 2 && turns * period > best.turns * best.period) best = {period, turns};
  }
  return best;
}

bool same_place(const Instruction& a, const Instruction& b) {
  return a.pc == b.pc || (!a.frames.empty() && a.frames == b.frames);
}

/// Appends a line for each instruction, but only one for neighbours on the same source line.
void add_steps(const Catalog& catalog, std::span<const PcId> pcs, size_t turns,
               std::vector<std::string>& lines) {
  for (size_t first = 0, end = 0; first < pcs.size(); first = end) {
    const Instruction& instruction = catalog.instructions[pcs[first]];
    while (end < pcs.size() && same_place(catalog.instructions[pcs[end]], instruction)) ++end;
    const std::string margin = turns == 1 ? "" : first == 0 ? fmt::format("{}x |", turns) : "|";
    lines.push_back(
        fmt::format("{:>6} {}{}", margin, describe(catalog, instruction),
                    end - first > 1 ? fmt::format("  ({} references)", end - first) : ""));
  }
}

}  // namespace

Frame user_frame(const Catalog& catalog, PcId pc) {
  const InlineChain& frames = catalog.instructions[pc].frames;
  return frames.empty() ? Frame() : frames[find_user_frame(catalog, {&pc, 1}).frame];
}

std::string short_place(const Catalog& catalog, const Pc& pc, const Frame& frame) {
  return describe(catalog, pc, {"", frame.file, frame.line});
}

std::string describe(const std::vector<Module>& modules, const Pc& pc) {
  const std::string name = modules[pc.module].file_name();
  return fmt::format("{}{}{:#x}", name, name.empty() ? "" : "+", pc.offset);
}

std::string describe(const Catalog& catalog, const Pc& pc, const Frame& frame) {
  if (catalog.has_plain_events()) return catalog.events[pc.offset];
  const std::string where = frame.line == 0 ? describe(catalog.modules, pc)
                                            : fmt::format("{}:{}", frame.file_name(), frame.line);
  return frame.function.empty() ? where : fmt::format("{}  {}", frame.function, where);
}

std::string describe(const Catalog& catalog, const Instruction& instruction) {
  const InlineChain& frames = instruction.frames;
  std::string text = describe(catalog, instruction.pc, frames.empty() ? Frame() : frames.front());
  if (frames.size() > 1) text += ", inlined in " + describe(catalog, instruction.pc, frames.back());
  return text;
}

std::string describe(const Catalog& catalog, const Origin& origin) {
  const std::string module = catalog.modules[origin.pc.module].file_name();
  switch (origin.kind) {
    case RegionKind::heap:
      return origin.pc == Pc() ? "heap" : "heap: " + describe(catalog, origin.pc, origin.place);
    case RegionKind::module:
      return origin.place.function.empty()
                 ? "unnamed data of " + module
                 : fmt::format("global: {} in {}", origin.place.function, module);
    case RegionKind::stack:
      return "stack";
    default:
      return "other memory";
  }
}

std::string describe(const Catalog& catalog, const StreamObject& object) {
  return fmt::format("{}, at {:#x}{}", describe(catalog, catalog.origins[object.origin]),
                     object.address,
                     object.counter == 0 ? "" : fmt::format(" #{}", object.counter));
}

std::vector<std::string> describe_pcs(const Catalog& catalog, std::span<const PcId> pcs) {
  std::vector<std::string> lines;
  size_t straight = 0;
  while (straight < pcs.size()) {
    const Repeat loop = leading_repeat(pcs.subspan(straight));
    if (loop.turns == 1) {
      ++straight;
      continue;
    }
    add_steps(catalog, pcs.first(straight), 1, lines);
    add_steps(catalog, pcs.subspan(straight, loop.period), loop.turns, lines);
    pcs = pcs.subspan(std::exchange(straight, 0) + loop.period * loop.turns);
  }
  add_steps(catalog, pcs, 1, lines);
  return lines;
}

std::string frame_as_csv(const Frame& frame) {
  return fmt::format("{},{},{}", csv_text_cell(frame.function), csv_text_cell(frame.file),
                     frame.line == 0 ? "" : std::to_string(frame.line));
}

}  // namespace refprof
