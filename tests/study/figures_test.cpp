// A study's figures, from hand-made profiles whose overlaps are known.
#include "features/study/figures.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <bit>
#include <map>

#include "analysis/profile/merge.h"
#include "support/properties.h"

namespace refprof {
namespace {

using testing::DoubleNear;
using testing::FieldsAre;

/// Signatures, with a letter for each instruction, and their heats.
using Heats = std::map<std::string, double>;

NamedProfile profile_of_heats(const Heats& heats) {
  Profile profile{.runs = {{}}, .catalog = {.modules = {{}, {"app", "app"}}}};
  // Each profile numbers its instructions in its own way, as each run does.
  std::map<char, PcId> ids;
  for (const auto& [letters, heat] : heats) {
    Signature& signature = profile.signatures.emplace_back(Signature{.heat = heat});
    for (const char letter : letters) {
      const auto [id, is_new] = ids.try_emplace(letter, next_id<PcId>(ids));
      if (is_new) profile.catalog.instructions.push_back({{1, static_cast<uint64_t>(letter)}});
      signature.pcs.push_back(id->second);
    }
  }
  profile.references_by_pc.assign(ids.size(), 1);
  return {"p", profile};
}

std::vector<NamedProfile> profiles_with(const std::vector<Heats>& inputs) {
  std::vector<NamedProfile> profiles(inputs.size());
  std::ranges::transform(inputs, profiles.begin(), profile_of_heats);
  return profiles;
}

EngineFigures figures_of(const std::vector<Heats>& inputs, double tolerance = 5) {
  return compute_figures({.grid = {.lengths = {20}}, .tolerance = tolerance}, Engine::anchored,
                         [&](uint32_t) { return profiles_with(inputs); });
}

auto About(double value) { return DoubleNear(value, 1e-9); }

/// The second run is ten times as long as the others.
const std::vector<Heats> kWorkedExample{{{"ab", 50}, {"cd", 30}, {"ef", 20}},
                                        {{"ab", 400}, {"cd", 400}, {"fe", 200}},
                                        {{"ab", 10}, {"gh", 90}}};

TEST(StudyFigures, AverageThePairsAndTheMerges) {
  const EngineFigures figures = figures_of(kWorkedExample);
  // The pairs overlap by 70, 10 and 10, and the first by 90 as sets.
  EXPECT_THAT(*figures.lengths[0].mean,
              FieldsAre(About(30), About(110.0 / 3), About(110.0 / 3), testing::_));
  // Scaled, the others give the first 25 + 20, the second 30 + 15, and the third 10.
  // Unscaled, they give the first 410/11 + 30.
  const double first = 410.0 / 11 + 30;
  EXPECT_THAT(
      figures.training,
      testing::IsSupersetOf<testing::Matcher<TrainingSpread>>(
          {FieldsAre(Training::single, Match::exact, About(30), About(70), About(10)),
           FieldsAre(Training::scaled, Match::exact, About(100.0 / 3), About(45), About(10)),
           FieldsAre(Training::scaled, Match::set, About(40), About(55), About(10)),
           FieldsAre(Training::unscaled, Match::exact, About((first + 55) / 3), About(first),
                     About(10))}));
}

TEST(StudyFigures, SortSignaturesIntoCategories) {
  const Categories categories = figures_of(kWorkedExample).categories;
  EXPECT_THAT(categories.by_input,
              testing::ElementsAre(FieldsAre(80, 20, 0, 62.5), FieldsAre(80, 20, 0, 50),
                                   FieldsAre(10, 0, 90, 100)));
  std::vector<std::string> listed;
  for (const CategorisedSignature& signature : categories.signatures) {
    std::string letters;
    for (const PcId pc : signature.pcs) {
      letters += static_cast<char>(categories.catalog.instructions[pc].pc.offset);
    }
    listed.push_back(fmt::format("{} {} {} {:.1f}", letters, name_of(signature.category),
                                 signature.inputs, signature.share));
  }
  EXPECT_THAT(listed, testing::ElementsAre("ab same_order 3 33.3", "gh unmatched 1 30.0",
                                           "cd same_order 2 23.3", "ef same_set 1 6.7",
                                           "fe same_set 1 6.7"));
}

TEST(StudyFigures, SayOnlyWhatFewInputsCan) {
  const EngineFigures one = figures_of({kWorkedExample[0]});
  EXPECT_FALSE(one.lengths[0].mean);
  EXPECT_TRUE(one.training.empty() && one.choices.empty() && one.categories.by_input.empty());
  const EngineFigures two = figures_of({kWorkedExample[0], kWorkedExample[1]});
  EXPECT_THAT(two.lengths[0].mean->exact, About(70));
  EXPECT_FALSE(two.choices[0].best);
  EXPECT_FALSE(two.categories.by_input[0].stability);
}

TEST(StudyFigures, TakeAnInputWithoutHotStreams) {
  const EngineFigures figures = figures_of({{}, {{"ab", 1}}, {{"ab", 1}}});
  EXPECT_THAT(figures.lengths[0].mean->exact, About(100.0 / 3));
  EXPECT_THAT(figures.choices[0], FieldsAre(Match::exact, 1, 50, testing::ElementsAre(1), 0));
}

TEST(StudyFigures, FindOneInputOfEachKindAmongMany) {
  std::vector<Heats> inputs(30);
  for (size_t input = 0; input < inputs.size(); ++input) {
    inputs[input] = {{std::string(2, "abc"[input % 3]), 1}};
  }
  EXPECT_THAT(figures_of(inputs).choices[0].smallest_set, testing::ElementsAre(0, 1, 2));
}

/// What the inputs lose at most by training on those in `mask`, by way of `merge` and `compare`.
double loss_of(const std::vector<NamedProfile>& all, uint32_t mask, Match match) {
  std::vector<NamedProfile> chosen;
  for (size_t input = 0; input < all.size(); ++input) {
    if ((mask >> input & 1) != 0) chosen.push_back(all[input]);
  }
  const Profile of_all = merge(all);
  const Profile of_chosen = merge(chosen);
  double loss = 0;
  for (const auto& [name, test] : all) {
    loss = std::max(loss, compare(test, of_all).under(match).overlap -
                              compare(test, of_chosen).under(match).overlap);
  }
  return loss;
}

TEST(StudyFigures, ChooseAsMergingAndComparingEverySetWould) {
  EXPECT_TRUE(rc::check([] {
    std::vector<Heats> inputs(pick(3, 5));
    for (Heats& heats : inputs) {
      for (uint32_t left = pick(1, 6); left > 0; --left) {
        heats[{"abc"[pick(0, 2)], "abc"[pick(0, 2)]}] += pick(1, 100);
      }
    }
    const double tolerance = pick(0, 30) + 0.001;
    const std::vector<NamedProfile> all = profiles_with(inputs);
    for (const InputChoice& choice : figures_of(inputs, tolerance).choices) {
      uint32_t chosen = 0;
      for (const size_t input : choice.smallest_set) chosen |= 1U << input;
      RC_ASSERT(std::abs(loss_of(all, chosen, choice.match) - choice.loss) < 1e-6);
      RC_ASSERT(choice.loss <= tolerance);
      for (uint32_t mask = 1; mask < 1U << all.size(); ++mask) {
        if (std::popcount(mask) >= std::popcount(chosen)) continue;
        RC_ASSERT(loss_of(all, mask, choice.match) > tolerance);
      }
      std::vector<double> means;
      for (const NamedProfile& train : all) {
        double sum = -100;
        for (const auto& [name, test] : all) {
          sum += compare(test, train.profile).under(choice.match).overlap;
        }
        means.push_back(sum / static_cast<double>(all.size() - 1));
      }
      RC_ASSERT(std::abs(means[*choice.best] - choice.best_overlap) < 1e-6);
      RC_ASSERT(std::ranges::max(means) < choice.best_overlap + 1e-6);
    }
  }));
}

}  // namespace
}  // namespace refprof
