// What a study found. docs/study.md defines each figure. Nothing here depends on when, where or in
// how many attempts the jobs ran. Overlaps and shares are in percent, and an input is an index into
// its program's inputs.
#pragma once

#include <array>
#include <optional>

#include "analysis/profile/comparison.h"
#include "features/study/manifest.h"

namespace refprof {

struct ProfileFacts {
  double coverage = 0;
  uint64_t threshold = 0;
  uint64_t streams = 0;
  size_t signatures = 0;
};

struct Overlaps {
  double exact = 0;
  double set = 0;
  double hybrid = 0;
  double instruction = 0;

  double under(Match match) const {
    return match == Match::exact ? exact : match == Match::set ? set : hybrid;
  }
};

/// Overlap is symmetric, so a pair stands for both ways of training and testing.
struct InputPair {
  size_t first = 0;
  size_t second = 0;
  Overlaps overlaps;
};

struct LengthFigures {
  uint32_t length = 0;
  /// For each input.
  std::vector<ProfileFacts> profiles;
  std::vector<InputPair> pairs;
  /// The mean over the pairs, if there are any.
  std::optional<Overlaps> mean;
};

/// What predicts an input: one other input, or the scaled or unscaled merge of all the others.
enum class Training : uint8_t { single, scaled, unscaled };

constexpr std::string_view name_of(Training training) {
  return std::array{"single", "scaled", "unscaled"}[static_cast<size_t>(training)];
}

struct TrainingSpread {
  Training training = Training::single;
  Match match = Match::exact;
  double mean = 0;
  double best = 0;
  double worst = 0;
};

/// Whether another input has a signature in the same order, only as the same set, or not at all.
enum class Category : uint8_t { same_order, same_set, unmatched };

constexpr std::string_view name_of(Category category) {
  return std::array{"same_order", "same_set", "unmatched"}[static_cast<size_t>(category)];
}

struct CategorisedSignature {
  std::vector<PcId> pcs;
  Category category = Category::unmatched;
  /// How many inputs have it.
  uint32_t inputs = 0;
  /// The mean over all inputs.
  double share = 0;
};

/// How one input's hot heat divides.
struct CategoryShares {
  double same_order = 0;
  double same_set = 0;
  double unmatched = 0;
  /// The percentage of `same_order` that all inputs have. Nothing for fewer than three inputs.
  std::optional<double> stability;
};

struct Categories {
  Catalog catalog;
  /// The signatures of all inputs, the largest share first.
  std::vector<CategorisedSignature> signatures;
  std::vector<CategoryShares> by_input;
};

struct InputChoice {
  Match match = Match::exact;
  /// The best single input to train on. Nothing for two inputs, as neither is better.
  std::optional<size_t> best;
  /// The best input's mean overlap with the others.
  double best_overlap = 0;
  std::vector<size_t> smallest_set;
  /// The most overlap that any input loses by training on that set and not on all.
  double loss = 0;
};

struct MissCounts {
  uint64_t accesses = 0;
  uint64_t base = 0;
  uint64_t stride = 0;
  uint64_t ideal = 0;
  uint64_t train_inputs = 0;
  /// Misses with prefetching from the train inputs; meaningful only if there are any.
  uint64_t expected = 0;
};

/// What one engine's profiles say of a program.
struct EngineFigures {
  Engine engine = Engine::anchored;
  std::vector<LengthFigures> lengths;
  /// The rest is at the focus length. These three are empty for a program with one input.
  std::vector<TrainingSpread> training;
  Categories categories;
  std::vector<InputChoice> choices;
  /// For each input; none if it was not simulated.
  std::vector<std::optional<MissCounts>> misses;
};

struct StudiedInput {
  std::string name;
  uint64_t references = 0;
  Run run;
};

struct ProgramResults {
  std::string name;
  /// The inputs whose profiles were made.
  std::vector<StudiedInput> inputs;
  std::vector<EngineFigures> engines;
};

struct StudyFailure {
  std::string program;
  /// Empty if no job failed, but the comparison of the program's profiles did.
  std::string input;
  /// "profile", "simulate" or "compare".
  std::string step;
  std::string cause;
  /// Relative to the study's folder; empty unless it was a job.
  std::string log;
};

struct StudyResults {
  StudyOptions options;
  /// The programs that have any figures.
  std::vector<ProgramResults> programs;
  std::vector<StudyFailure> failures;
};

}  // namespace refprof
