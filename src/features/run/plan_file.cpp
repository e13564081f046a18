// Prints a plan line by line, and builds one from the lines that PlanParser gives.
#include "features/run/plan_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <cmath>

#include "base/error.h"
#include "base/file.h"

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

std::string context_line(const PlanContext& context) {
  std::string line = "  context";
  for (const PlanCall& call : context.calls) {
    if (&call != &context.calls.front()) line += " from";
    line += fmt::format(" {}+{:#x}", call.module, call.return_offset);
    if (call.stack_offset != 0) line += fmt::format("@sp+{}", call.stack_offset);
  }
  if (context.owner_hint) {
    line += fmt::format(" owner {}", pools::kHintNames.at(*context.owner_hint));
  }
  if (!context.place.empty()) line += ' ' + in_quotes(context.place);
  return line + '\n';
}

void add_to_plan(Plan& plan, const PlanLine& line) {
  std::string text = unquoted(line.text);
  switch (line.kind) {
    case PlanLine::Kind::note:
      plan.notes.push_back(std::move(text));
      break;
    case PlanLine::Kind::module:
      plan.modules.push_back({std::move(text), absl::AsciiStrToLower(std::string(line.identity))});
      break;
    case PlanLine::Kind::pool:
      plan.pools.emplace_back();
      break;
    case PlanLine::Kind::why:
      plan.pools.back().why.push_back(std::move(text));
      break;
    case PlanLine::Kind::context:
      plan.pools.back().contexts.push_back(
          {{line.calls.begin(), line.calls.begin() + line.call_count},
           line.owner_hint,
           std::move(text)});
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
  for (const PlanPool& pool : plan.pools) {
    text += "\npool\n";
    for (const std::string& why : pool.why) text += fmt::format("  why {}\n", in_quotes(why));
    for (const PlanContext& context : pool.contexts) text += context_line(context);
  }
  text += fmt::format("\nend {:016x}\n", plan_checksum(text));
  plan_from_text(text, "the new plan");
  return text;
}

Plan plan_from_text(std::string_view text, const std::string& name) {
  if (text.size() > kMaxPlanBytes) fail("{}: {}", name, kPlanTooLarge);
  Plan plan;
  PlanParser parser(text);
  for (PlanLine line; parser.next(line);) add_to_plan(plan, line);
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
