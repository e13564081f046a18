// Merges in two passes: the first sums each input to find its factor, and the second adds it in.
#include "analysis/profile/merge.h"

#include <cmath>
#include <numeric>

#include "analysis/profile/catalog_union.h"
#include "analysis/profile/profile_file.h"
#include "analysis/profile/sampled_places.h"
#include "base/error.h"

namespace refprof {

namespace {

/// What to multiply each profile's counts by, given their totals. The sum of the totals is kept.
std::vector<double> factors_for(const std::vector<double>& totals, const MergeOptions& options) {
  std::vector<double> factors = options.weights;
  factors.resize(totals.size(), 1);
  if (!options.scaled && options.weights.empty()) return factors;
  double weighted = 0;
  for (size_t index = 0; index < totals.size(); ++index) {
    if (options.scaled && totals[index] > 0) factors[index] /= totals[index];
    weighted += factors[index] * totals[index];
  }
  const double sum = std::accumulate(totals.begin(), totals.end(), 0.0);
  for (double& factor : factors) factor = weighted > 0 ? factor * sum / weighted : 1;
  return factors;
}

double references_of_pcs(const Profile& profile) {
  return std::accumulate(profile.references_by_pc.begin(), profile.references_by_pc.end(), 0.0);
}

/// What one profile's amounts are multiplied by.
struct MergeFactors {
  double heat;
  double references;
  double cpu_ns;
  double accesses;
};

class Merger {
 public:
  /// Returns the input's `matched_percent`, if it is of a further build.
  std::optional<double> add(const NamedProfile& input, const MergeFactors& factors) {
    const Profile& profile = input.profile;
    if (merged_.runs.empty()) {
      merged_ = {.options = profile.options,
                 .threshold = profile.threshold,
                 .cuts = profile.cuts,
                 .machine = profile.machine};
      first_name_ = input.name;
    }
    for (const std::string& it : profile.cuts.unread_modules)
      index_or_append(merged_.cuts.unread_modules, it);
    if (merged_.machine != profile.machine) merged_.machine = 0;
    merged_.runs.insert(merged_.runs.end(), profile.runs.begin(), profile.runs.end());
    merged_.loads += profile.loads;
    merged_.stores += profile.stores;
    merged_.unnamed_references += profile.unnamed_references;
    merged_.threshold = std::min(merged_.threshold, profile.threshold);
    const CatalogUnion::Mapping mapping = catalogs_.add(profile.catalog, profile.references_by_pc);
    merged_.references_by_pc.resize(catalogs_.catalog().instructions.size());
    for (size_t pc = 0; pc < mapping.pcs.size(); ++pc) {
      merged_.references_by_pc[mapping.pcs[pc]] +=
          factors.references * profile.references_by_pc[pc];
    }
    const auto indices = mapped(profile.signatures, [&](const Signature& signature) {
      return add_signature(signature, mapping, factors.heat);
    });
    for (const FlowEdge& edge : profile.signature_flow) {
      const double count = std::max(1.0, factors.heat * static_cast<double>(edge.count));
      flow_.add(indices[edge.from], indices[edge.to], std::llround(count));
    }
    for (const SampledPlace& it : profile.samples) {
      merged_.samples.push_back({mapping.pcs[it.pc], mapping.pcs[it.own_call],
                                 mapping.pcs[it.in_loop], it.loop_head, factors.cpu_ns * it.cpu_ns,
                                 factors.accesses * it.accesses});
    }
    merged_.samples = summed_places(std::move(merged_.samples));
    for (const auto& [pc, origin, field, cost] : profile.costs) {
      costs_[{mapping.pcs[pc], origin == kUnknownOrigin ? origin : mapping.origins[origin], field}]
          .add(cost, factors.references);
    }
    if (!mapping.is_other_build) return std::nullopt;
    return matched_percent(first_name_, catalogs_.catalog(), input.name, profile, mapping);
  }

  Profile finish() {
    merged_.catalog = std::move(catalogs_.catalog());
    std::ranges::for_each(merged_.signatures, sort_touches);
    const std::vector<uint32_t> new_index = sort_signatures(merged_.signatures);
    flow_.renumber(new_index, new_index.size(), SIZE_MAX);
    merged_.signature_flow = flow_.edges();
    if (merged_.machine != 0) merged_.costs = listed(costs_);
    return std::move(merged_);
  }

 private:
  uint32_t add_signature(const Signature& added, const CatalogUnion::Mapping& mapping,
                         double factor) {
    const auto [known, is_new] =
        indices_.try_emplace(mapping.translate(added.pcs), merged_.signatures.size());
    if (is_new) merged_.signatures.push_back({.pcs = known->first, .runs = 0});
    Signature& signature = merged_.signatures[known->second];
    signature.heat += factor * added.heat;
    signature.streams += added.streams;
    signature.runs += added.runs;
    for (const Touch& touch : added.touches) {
      add_touch(signature, {mapping.origins[touch.origin], factor * touch.heat});
    }
    return known->second;
  }

  Profile merged_;
  std::string first_name_;
  CatalogUnion catalogs_;
  UseCosts costs_;
  absl::flat_hash_map<std::vector<PcId>, uint32_t> indices_;
  FlowCounter flow_;
};

/// `profile_at` is called for each of `count` profiles in order, in two passes. Its result need
/// only last until the next call.
Profile merge_each(size_t count, const std::function<const NamedProfile&(size_t)>& profile_at,
                   const MergeOptions& options) {
  if (!options.weights.empty() && options.weights.size() != count) {
    fail("there are {} weights for {} profiles; give one for each", options.weights.size(), count);
  }
  for (const double weight : options.weights) {
    if (!(weight >= 1e-12 && weight <= 1e12)) {
      fail("the weight {} is not a positive number from 1e-12 to 1e12", weight);
    }
  }
  // Each factor depends on the totals of all, so those come first.
  ComparableProfiles checked;
  std::vector<double> heats;
  std::vector<double> references;
  std::vector<double> cpu_ns;
  std::vector<double> accesses;
  for (size_t index = 0; index < count; ++index) {
    const NamedProfile& input = profile_at(index);
    checked.add(input);
    heats.push_back(input.profile.hot_heat());
    references.push_back(references_of_pcs(input.profile));
    cpu_ns.push_back(input.profile.sampled_cpu_ns());
    accesses.push_back(input.profile.sampled_accesses());
  }
  const std::vector<double> heat_factors = factors_for(heats, options);
  const std::vector<double> reference_factors = factors_for(references, options);
  const std::vector<double> time_factors = factors_for(cpu_ns, options);
  const std::vector<double> access_factors = factors_for(accesses, options);
  Merger merger;
  for (size_t index = 0; index < count; ++index) {
    const NamedProfile& input = profile_at(index);
    const auto& [name, profile] = input;
    if (profile.hot_heat() != heats[index] || references_of_pcs(profile) != references[index]) {
      fail("{}: it changed during the merge; merge again", name);
    }
    const std::optional<double> matched =
        merger.add(input, {heat_factors[index], reference_factors[index], time_factors[index],
                           access_factors[index]});
    if (matched && options.on_other_build) options.on_other_build(name, *matched);
  }
  return merger.finish();
}

}  // namespace

Profile merge(std::span<const NamedProfile> profiles, const MergeOptions& options) {
  return merge_each(
      profiles.size(), [&](size_t index) -> const NamedProfile& { return profiles[index]; },
      options);
}

Profile merge_files(const std::vector<std::string>& paths, const MergeOptions& options,
                    const std::function<void(const NamedProfile&)>& inspect) {
  // For each input that was read: a copy, if it is a pipe and cannot be read again.
  std::vector<std::optional<File>> copies;
  NamedProfile current;
  const auto read = [&](size_t index) -> const NamedProfile& {
    const std::string& path = paths[index];
    current = {path};
    if (index < copies.size()) {
      std::optional<File>& copy = copies[index];
      current.profile = copy ? read_profile(*copy) : read_profile(path);
      inspect(current);
      return current;
    }
    current.profile = read_profile(path);
    std::optional<File>& copy = copies.emplace_back();
    std::error_code ignored;
    if (path == "-" || !std::filesystem::is_regular_file(path, ignored)) {
      copy = File::scratch();
      write_profile(current.profile, *copy);
      copy->rewind();
    }
    return current;
  };
  return merge_each(paths.size(), read, options);
}

}  // namespace refprof
