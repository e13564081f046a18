#include "features/run/memory_budget.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <cmath>

namespace refprof {
namespace {

constexpr const char* kBudgetNoteStart = "Memory budget: ";

}  // namespace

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
