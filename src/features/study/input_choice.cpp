// Searches for the inputs that are best to train on.
#include <numeric>
#include <set>

#include "base/error.h"
#include "features/study/signature_table.h"

namespace refprof {

namespace {

/// Indices of inputs, in ascending order.
using InputSet = std::vector<size_t>;

constexpr size_t kMaxInputsToTryAllSets = 10;
constexpr double kRoundingError = 1e-9;

/// Each input's overlap with the scaled merge of `train`.
std::vector<double> overlaps_with(const ShareTable& table, const InputSet& train) {
  std::vector<double> merged(table.events);
  for (const size_t input : train) {
    for (const auto& [event, percent] : table.inputs[input]) {
      merged[event] += percent / static_cast<double>(train.size());
    }
  }
  std::vector<double> overlaps;
  for (const std::vector<ShareTable::Share>& shares : table.inputs) {
    double& overlap = overlaps.emplace_back();
    for (const auto& [event, percent] : shares) overlap += std::min(percent, merged[event]);
  }
  return overlaps;
}

void choose_best(const ShareTable& table, InputChoice& choice) {
  const size_t inputs = table.inputs.size();
  for (size_t input = 0; input < inputs; ++input) {
    std::vector<double> overlaps = overlaps_with(table, {input});
    overlaps[input] = 0;
    const double mean =
        std::accumulate(overlaps.begin(), overlaps.end(), 0.0) / static_cast<double>(inputs - 1);
    if (input == 0 || mean > choice.best_overlap + kRoundingError) {
      choice.best = input;
      choice.best_overlap = mean;
    }
  }
  if (inputs == 2) choice.best.reset();
}

/// Every set that is one of `sets` with one more input.
std::set<InputSet> grow(const std::set<InputSet>& sets, size_t inputs) {
  std::set<InputSet> grown;
  for (const InputSet& set : sets) {
    for (size_t added = 0; added < inputs; ++added) {
      if (std::ranges::binary_search(set, added)) continue;
      InputSet larger = set;
      larger.insert(std::ranges::upper_bound(larger, added), added);
      grown.insert(std::move(larger));
    }
  }
  return grown;
}

void choose_set(const ShareTable& table, double tolerance, InputChoice& choice) {
  InputSet all(table.inputs.size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<double> with_all = overlaps_with(table, all);
  std::set<InputSet> sets{InputSet()};
  // The set of all loses nothing, so this ends.
  do {
    sets = grow(sets, all.size());
    choice.loss = std::numeric_limits<double>::infinity();
    for (const InputSet& set : sets) {
      const std::vector<double> overlaps = overlaps_with(table, set);
      double loss = 0;
      for (const size_t input : all) loss = std::max(loss, with_all[input] - overlaps[input]);
      if (loss < choice.loss - kRoundingError) {
        choice.loss = loss;
        choice.smallest_set = set;
      }
    }
    if (all.size() > kMaxInputsToTryAllSets) sets = {choice.smallest_set};
  } while (choice.loss > tolerance + kRoundingError);
}

}  // namespace

InputChoice choose_inputs(const ShareTable& table, Match match, double tolerance) {
  REFPROF_ASSERT(table.inputs.size() >= 2);
  InputChoice choice{match};
  choose_best(table, choice);
  choose_set(table, tolerance, choice);
  return choice;
}

}  // namespace refprof
