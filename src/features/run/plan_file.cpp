// Prints a plan line by line, and builds one from the lines that PlanParser gives.
#include "features/run/plan_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <cmath>
#include <span>

#include "base/error.h"
#include "base/file.h"
#include "base/lists.h"

namespace refprof {
namespace {

constexpr const char* kBudgetNoteStart = "Memory budget: ";

/// Plain ASCII, so that no editor or terminal changes or obeys it.
std::string in_quotes(std::string_view text) {
  std::string word = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') word += '\\';
    word += absl::ascii_isprint(c) ? std::string(1, c)
                                   : fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
  }
  return word + '"';
}

std::string unquoted(QuotedText quoted) {
  std::string text;
  while (!quoted.empty()) text += quoted.take();
  return text;
}

std::string with_place(std::string line, const std::string& place) {
  if (!place.empty()) line += ' ' + in_quotes(place);
  return line + '\n';
}

std::string call_word(const PlanCall& call) {
  return fmt::format("{}+{:#x}", call.module, call.return_offset) +
         (call.stack_offset != 0 ? fmt::format("@sp+{}", call.stack_offset) : "");
}

std::string context_line(const PlanContext& context) {
  std::string line =
      fmt::format("  context {}", fmt::join(mapped(context.calls, call_word), " from "));
  if (context.owner_hint) {
    line += fmt::format(" owner {}", pools::kHintNames.at(*context.owner_hint));
  }
  return with_place(line, context.place);
}

std::string huge_pages_line(const PlanHugePages& pages) {
  using Kind = PlanHugePages::Kind;
  if (pages.kind == Kind::heap) return "huge heap\n";
  return with_place(pages.kind == Kind::site ? "huge site " + call_word(pages.call)
                                             : fmt::format("huge globals {}", pages.call.module),
                    pages.place);
}

std::string step_line(const LoopStep& step) {
  using Kind = LoopStep::Kind;
  const bool is_in_hook = step.kind == Kind::add || step.kind == Kind::stream;
  std::string line = fmt::format("{}{}", is_in_hook ? "    " : "  ",
                                 LoopStep::kNames.at(static_cast<size_t>(step.kind)));
  if (step.kind == Kind::copy || step.kind == Kind::add) {
    line +=
        fmt::format(" {:#x} {}", step.address, absl::BytesToHexString(std::string(step.bytes())));
    if (step.relative_at != 0) line += fmt::format(" relative {}", step.relative_at);
  }
  for (size_t number = 0; number < kRegisterNames.size(); ++number) {
    if ((step.saved >> number & 1) != 0) line += fmt::format(" {}", kRegisterNames[number]);
  }
  if (step.kind == Kind::stream) {
    line += fmt::format(" {} using {} distance {} offsets {}", kRegisterNames.at(step.source),
                        kRegisterNames.at(step.scratch), step.distance,
                        fmt::join(std::span(step.offsets).first(step.offset_count), " "));
  }
  return line + '\n';
}

std::string entry_text(const std::string& first_line, const std::vector<std::string>& reasons) {
  std::string text = '\n' + first_line;
  for (const std::string& why : reasons) text += fmt::format("  why {}\n", in_quotes(why));
  return text;
}

/// `why` points to the reasons of the latest entry.
void add_to_plan(Plan& plan, const PlanLine& line, std::vector<std::string>*& why) {
  using Kind = PlanLine::Kind;
  std::string text = unquoted(line.text);
  const auto add_huge_pages = [&](PlanHugePages::Kind kind, const PlanCall& call) {
    why = &plan.huge_pages.emplace_back(PlanHugePages{kind, call, text}).why;
  };
  switch (line.kind) {
    case Kind::note:
      plan.notes.push_back(std::move(text));
      break;
    case Kind::module:
      plan.modules.push_back({std::move(text), absl::AsciiStrToLower(std::string(line.identity))});
      break;
    case Kind::history:
      plan.history_percent = line.percent;
      break;
    case Kind::why:
      why->push_back(std::move(text));
      break;
    case Kind::pool:
      why = &plan.pools.emplace_back(PlanPool{.has_small_owners = line.has_small_owners}).why;
      break;
    case Kind::context:
      plan.pools.back().contexts.push_back(
          {{line.calls.begin(), line.calls.begin() + line.call_count},
           line.owner_hint,
           std::move(text)});
      break;
    case Kind::allocator:
      why = &plan.allocator.emplace(PlanAllocator{std::move(text)}).why;
      break;
    case Kind::huge_heap:
      return add_huge_pages(PlanHugePages::Kind::heap, {});
    case Kind::huge_site:
      return add_huge_pages(PlanHugePages::Kind::site, line.calls[0]);
    case Kind::huge_globals:
      return add_huge_pages(PlanHugePages::Kind::globals, {line.module});
    case Kind::loop:
      why = &plan.loops.emplace_back(PlanLoop{.module = line.module, .place = std::move(text)}).why;
      break;
    case Kind::step:
      plan.loops.back().steps.push_back(line.step);
      break;
  }
}

}  // namespace

std::string plan_as_text(const Plan& plan) {
  std::string text = fmt::format("refprof-plan {}\n", kPlanVersion);
  text += "# For `refprof run --plan`. After an edit, make the last line `end unchecked`.\n";
  for (const std::string& note : plan.notes) text += fmt::format("note {}\n", in_quotes(note));
  for (size_t number = 0; const PlanModule& module : plan.modules) {
    text += fmt::format("module {} {} {}\n", number++, module.identity, in_quotes(module.path));
  }
  if (plan.history_percent != kDefaultHistoryPercent)
    text += fmt::format("history {}%\n", plan.history_percent);
  if (plan.allocator) {
    text += entry_text(fmt::format("allocator {}\n", in_quotes(plan.allocator->path)),
                       plan.allocator->why);
  }
  for (const PlanHugePages& pages : plan.huge_pages)
    text += entry_text(huge_pages_line(pages), pages.why);
  for (const PlanPool& pool : plan.pools) {
    text += entry_text(pool.has_small_owners ? "pool small-owners\n" : "pool\n", pool.why);
    for (const PlanContext& context : pool.contexts) text += context_line(context);
  }
  for (const PlanLoop& loop : plan.loops) {
    text += entry_text(with_place(fmt::format("loop {}", loop.module), loop.place), loop.why);
    for (const LoopStep& step : loop.steps) text += step_line(step);
  }
  text += fmt::format("\nend {:016x}\n", plan_checksum(text));
  plan_from_text(text, "the new plan");
  return text;
}

Plan plan_from_text(std::string_view text, const std::string& name) {
  if (text.size() > kMaxPlanBytes) fail("{}: {}", name, kPlanTooLarge);
  Plan plan;
  PlanParser parser(text);
  std::vector<std::string>* why = nullptr;
  for (PlanLine line; parser.next(line);) add_to_plan(plan, line, why);
  if (parser.error() != nullptr) fail("{}:{}: {}", name, parser.line_number(), parser.error());
  return plan;
}

Plan read_plan(const std::filesystem::path& path) {
  File file = File::open(path);
  const size_t bytes = file.size() == 0 ? kMaxPlanBytes : std::min(file.size(), kMaxPlanBytes);
  return plan_from_text(file.read(bytes + 1), file.name());
}

std::string memory_budget_note(double percent) {
  return fmt::format("{}{}%", kBudgetNoteStart, percent);
}

double memory_percent_of(const Plan& plan) {
  for (absl::string_view note : plan.notes) {
    double percent = 0;
    if (absl::ConsumePrefix(&note, kBudgetNoteStart) && absl::ConsumeSuffix(&note, "%") &&
        absl::SimpleAtod(note, &percent) && std::isfinite(percent) && percent >= 0) {
      return percent;
    }
  }
  return kDefaultMemoryPercent;
}

}  // namespace refprof
