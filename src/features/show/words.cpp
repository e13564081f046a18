#include "features/show/words.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "program/objects/namer.h"

namespace refprof {

namespace {

struct Loop {
  size_t period = 1;
  size_t turns = 1;
};

/// The repeat at the start of `pcs` that covers most of it.
Loop leading_loop(std::span<const PcId> pcs) {
  Loop best;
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

/// Neighbours on one source line share a line of text.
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

void add_paragraph(std::string& text, const std::string& lead, const std::string& paragraph) {
  constexpr size_t kParagraphWidth = 100;
  std::string line = lead;
  const std::vector<std::string> words = absl::StrSplit(paragraph, ' ', absl::SkipEmpty());
  for (const std::string& word : words) {
    if (line.size() > lead.size() && line.size() + 1 + word.size() > kParagraphWidth) {
      add_line(text, "{}", line);
      line.assign(lead.size(), ' ');
    }
    line += line.size() > lead.size() ? " " + word : word;
  }
  if (!words.empty()) add_line(text, "{}", line);
}

std::string grouped(double number) {
  std::string digits = fmt::format("{:.0f}", number);
  const size_t sign = digits.starts_with('-') ? 1 : 0;
  for (size_t end = digits.size(); end > 3 + sign; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string byte_size(uint64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, kUnits[unit]);
}

double percent(double part, double whole) { return whole == 0 ? 0 : 100 * part / whole; }

std::string percent_text(double percentage) { return fmt::format("{:.1f}%", percentage); }

std::string times(double gain) {
  return fmt::format("{:.{}f}x", gain, gain < 1.995 ? 2 : gain < 9.95 ? 1 : 0);
}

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
  const std::string where =
      frame.line == 0
          ? describe(catalog.modules, pc)
          : fmt::format("{}:{}", frame.file.substr(frame.file.rfind('/') + 1), frame.line);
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
    const Loop loop = leading_loop(pcs.subspan(straight));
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

}  // namespace refprof
