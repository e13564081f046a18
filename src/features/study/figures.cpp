// Compares the inputs in pairs at each length, and against merges at the focus length.
#include "features/study/figures.h"

#include "analysis/profile/merge.h"
#include "base/parallel.h"
#include "features/study/signature_table.h"

namespace refprof {

namespace {

Overlaps overlaps_of(const Profile& test, const Profile& train) {
  const Comparison it = compare(test, train);
  return {it.exact.overlap, it.set.overlap, it.hybrid.overlap, it.instruction.overlap};
}

Overlaps mean_of(const std::vector<Overlaps>& all) {
  Overlaps mean;
  for (double Overlaps::*kind :
       {&Overlaps::exact, &Overlaps::set, &Overlaps::hybrid, &Overlaps::instruction}) {
    for (const Overlaps& overlaps : all) mean.*kind += overlaps.*kind;
    mean.*kind /= static_cast<double>(all.size());
  }
  return mean;
}

std::vector<Overlaps> of_each_pair(const std::vector<InputPair>& pairs) {
  return mapped(pairs, &InputPair::overlaps);
}

LengthFigures compare_pairs(uint32_t length, const std::vector<NamedProfile>& profiles) {
  LengthFigures figures{length};
  for (size_t first = 0; first < profiles.size(); ++first) {
    const Profile& profile = profiles[first].profile;
    figures.profiles.push_back(
        {profile.coverage(), profile.threshold, profile.stream_count(), profile.signatures.size()});
    for (size_t second = first + 1; second < profiles.size(); ++second) {
      figures.pairs.push_back({first, second, overlaps_of(profile, profiles[second].profile)});
    }
  }
  if (!figures.pairs.empty()) figures.mean = mean_of(of_each_pair(figures.pairs));
  return figures;
}

/// Compares each input with the merge of the others. It rotates the profiles, and restores them.
std::vector<Overlaps> leave_one_out(std::vector<NamedProfile>& profiles, bool scaled) {
  std::vector<Overlaps> overlaps;
  while (overlaps.size() < profiles.size()) {
    const Profile others = merge(std::span(profiles).subspan(1), {.scaled = scaled});
    overlaps.push_back(overlaps_of(profiles.front().profile, others));
    std::rotate(profiles.begin(), profiles.begin() + 1, profiles.end());
  }
  return overlaps;
}

void add_spreads(Training training, const std::vector<Overlaps>& all, EngineFigures& figures) {
  for (const Match match : {Match::exact, Match::set, Match::hybrid}) {
    const auto [worst, best] =
        std::ranges::minmax(all, {}, [&](const Overlaps& it) { return it.under(match); });
    figures.training.push_back(
        {training, match, mean_of(all).under(match), best.under(match), worst.under(match)});
  }
}

void add_focus_figures(std::vector<NamedProfile>& profiles, const std::vector<InputPair>& pairs,
                       double tolerance, EngineFigures& figures) {
  add_spreads(Training::single, of_each_pair(pairs), figures);
  add_spreads(Training::scaled, leave_one_out(profiles, true), figures);
  add_spreads(Training::unscaled, leave_one_out(profiles, false), figures);
  const SignatureTable table(profiles);
  figures.categories = categorise(table);
  figures.choices = {choose_inputs(table.exact, Match::exact, tolerance),
                     choose_inputs(table.sets, Match::set, tolerance)};
}

}  // namespace

EngineFigures compute_figures(const StudyOptions& options, Engine engine,
                              const ProfileLoader& load) {
  const std::vector<uint32_t>& lengths = options.grid.lengths;
  EngineFigures figures{engine, std::vector<LengthFigures>(lengths.size())};
  run_in_parallel(lengths.size(), [&](size_t index) {
    std::vector<NamedProfile> profiles = load(lengths[index]);
    require_comparable(profiles);
    for (const auto& [name, profile] : profiles)
      require_one_build(profiles.front().name, profiles.front().profile.catalog.modules, name,
                        profile.catalog.modules);
    figures.lengths[index] = compare_pairs(lengths[index], profiles);
    if (lengths[index] == options.focus_length && profiles.size() > 1) {
      add_focus_figures(profiles, figures.lengths[index].pairs, options.tolerance, figures);
    }
  });
  return figures;
}

}  // namespace refprof
