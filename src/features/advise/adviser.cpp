#include "features/advise/adviser.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <map>

#include "analysis/replay/pool_replay.h"
#include "base/parallel.h"
#include "features/advise/ranking.h"
#include "features/advise/trials.h"
#include "program/code/preloading.h"

namespace refprof {

namespace {

constexpr size_t kMaxTraversals = 8;
constexpr double kLeastStallShare = 0.01;
constexpr uint64_t kLeastReferences = 1000;
constexpr double kLeastTunableCloseness = 0.7;
/// A field is a link, or is hot, if it is used so at one in this many visits.
constexpr uint64_t kLinkFieldOneIn = 50;
constexpr uint64_t kHotFieldOneIn = 10;

std::vector<uint32_t> signatures_within(const WalkCode& code, const Survey& survey,
                                        const Profile& profile) {
  absl::flat_hash_set<PcId> pcs;
  for (const UseId use : code.members) pcs.insert(survey.tables.uses[use].pc);
  std::vector<uint32_t> indices;
  for (uint32_t index = 0; index < profile.signatures.size(); ++index) {
    if (std::ranges::any_of(profile.signatures[index].pcs,
                            [&](PcId pc) { return pcs.contains(pc); })) {
      indices.push_back(index);
    }
  }
  return indices;
}

/// The fields that the uses touch at least `least` times, most used first.
std::vector<uint32_t> busy_fields(const Site& site, std::span<const UseId> ids,
                                  std::span<const UseCounts> uses, uint64_t least) {
  std::vector<uint64_t> counts(site.layout.fields.size());
  for (const UseId id : ids) {
    for (const uint32_t field : fields_under(site, uses[id])) counts[field] += uses[id].count();
  }
  std::vector<uint32_t> fields;
  for (uint32_t field = 0; field < counts.size(); ++field) {
    if (counts[field] > 0 && counts[field] >= least) fields.push_back(field);
  }
  std::ranges::stable_sort(fields, std::greater(), [&](uint32_t field) { return counts[field]; });
  return fields;
}

class Adviser {
 public:
  Adviser(Profile profile, Recording& recording, const AdviceOptions& options)
      : advice_{.profile = std::move(profile), .machine = options.machine},
        facts_(recording.facts()),
        namer_(recording.namer()),
        options_(options),
        replay_(recording),
        sites_(facts_, namer_) {}

  Advice run() {
    time_uses();
    choose_traversals();
    measure_traversals();
    list_uses();
    try_changes();
    mark_tunable();
    add_notes();
    return std::move(advice_);
  }

 private:
  void time_uses() {
    survey_.tables.keeps_hints = true;
    UseCounter counter(options_.machine, survey_.tables);
    replay_steps(replay_, "timing the run", sites_, survey_.tables,
                 std::bind_front(&UseCounter::add, &counter));
    survey_.uses = counter.counts();
    memory_bytes_ = counter.memory_bytes();
    for (const UseCounts& use : survey_.uses) {
      advice_.run_ns += use.ns;
      advice_.stall_ns += use.stall_ns();
    }
    // The pass has named more globals.
    advice_.profile.catalog = namer_.catalog();
  }

  bool is_worth_showing(const WalkCode& code) const {
    const Catalog& catalog = advice_.profile.catalog;
    const UseCounts& lead = survey_.uses[code.members.front()];
    const Module& module = catalog.modules[catalog.instructions[lead.offsets.pc].pc.module];
    return code.stall_ns > kLeastStallShare * advice_.stall_ns &&
           lead.count() >= kLeastReferences && !module.is_dynamic_loader();
  }

  void choose_traversals() {
    const Catalog& catalog = advice_.profile.catalog;
    std::vector<double> site_stall_ns(sites_.size());
    for (UseId use = 1; use < survey_.uses.size(); ++use) {
      site_stall_ns[survey_.tables.uses[use].site] += survey_.uses[use].stall_ns();
    }
    std::vector<SiteId> shown;
    for (WalkCode& code : find_walk_code(survey_.tables.uses, survey_.uses, catalog)) {
      if (survey_.code.size() == kMaxTraversals || !is_worth_showing(code)) continue;
      if (std::ranges::count(shown, code.site) == 0) shown.push_back(code.site);
      survey_.code.push_back(std::move(code));
    }
    std::ranges::stable_sort(shown, std::greater(), [&](SiteId id) { return site_stall_ns[id]; });
    SiteDescriber describer(catalog, sites_, survey_.tables, survey_.uses, options_.types);
    for (const SiteId id : shown) {
      site_indices_[id] = static_cast<uint32_t>(advice_.sites.size());
      advice_.sites.push_back(describer.describe(id));
      advice_.sites.back().stall_share = site_stall_ns[id] / advice_.stall_ns;
    }
  }

  /// Its first link or member that is not in a library, such as the C++ library's tree iterator.
  PcId place_of(const WalkCode& code) const {
    const Catalog& catalog = advice_.profile.catalog;
    std::vector<UseId> uses = code.links;
    uses.insert(uses.end(), code.members.begin(), code.members.end());
    const auto own = std::ranges::find_if(uses, [&](UseId use) {
      const Pc& pc = catalog.instructions[survey_.tables.uses[use].pc].pc;
      return !is_runtime_library(catalog.modules[pc.module]);
    });
    return survey_.tables.uses[own != uses.end() ? *own : uses.front()].pc;
  }

  void measure_traversals() {
    if (survey_.code.empty()) return;
    std::vector<WalkCounter> counters;
    counters.reserve(survey_.code.size());
    for (const WalkCode& code : survey_.code) {
      counters.emplace_back(code, advice_.sites[site_indices_[code.site]], survey_.uses);
    }
    StepTables tables;
    const auto count_walks = [&](std::span<const ReplayStep> steps) {
      run_in_parallel(counters.size(), [&](size_t index) { counters[index].add(steps); });
    };
    replay_steps(replay_, "following traversals", sites_, tables, count_walks);
    for (size_t index = 0; index < counters.size(); ++index) {
      const WalkCode& code = survey_.code[index];
      const UseCounts& lead = survey_.uses[code.members.front()];
      Traversal traversal{.kind = code.kind,
                          .site = site_indices_[code.site],
                          .pc = place_of(code),
                          .stride_bytes = code.kind == WalkKind::stride ? lead.stride_bytes : 0,
                          .signatures = signatures_within(code, survey_, advice_.profile),
                          .stall_share = code.stall_ns / advice_.stall_ns};
      survey_.visited.push_back(counters[index].finish(traversal));
      const Site& site = advice_.sites[traversal.site];
      traversal.link_fields =
          busy_fields(site, code.links, survey_.uses, traversal.visits / kLinkFieldOneIn);
      traversal.hot_fields =
          busy_fields(site, code.members, survey_.uses, traversal.visits / kHotFieldOneIn);
      advice_.traversals.push_back(std::move(traversal));
    }
  }

  void list_uses() {
    for (UseId id = 1; id < survey_.uses.size(); ++id) {
      const auto [pc, site_id] = survey_.tables.uses[id];
      const UseCounts& counts = survey_.uses[id];
      Use use{pc, sites_[site_id].origin, "", counts.count(), counts.stall_ns()};
      if (const auto index = site_indices_.find(site_id); index != site_indices_.end()) {
        const Site& site = advice_.sites[index->second];
        if (const auto field = field_of(site, counts)) {
          use.field = site.layout.name + (site.layout.name.empty() ? "" : "::") +
                      site.layout.fields[*field].name;
        }
      }
      advice_.uses.push_back(std::move(use));
    }
  }

  void try_changes() {
    std::vector<Trial> trials = plan_trials(advice_, survey_);
    if (trials.empty()) return;
    StepTables tables;
    replay_steps(replay_, "trying changes", sites_, tables, [&](std::span<const ReplayStep> steps) {
      run_in_parallel(trials.size(), [&](size_t index) { trials[index].replay(steps); });
    });
    std::vector<Finding> tried;
    tried.reserve(trials.size());
    for (const Trial& trial : trials) tried.push_back(trial.finish());
    rank_findings(std::move(tried), advice_);
  }

  /// Whether a register at the allocation tells the traversal's instances apart.
  bool has_known_owners(uint32_t traversal) const {
    VisitEvidence evidence{&survey_.tables};
    for (const SiteId site : sites_.sites_of_contexts()) {
      evidence.member_of_context.push_back(site == survey_.code[traversal].site ? 0 : kNoMember);
    }
    // A pool fills in the order of allocation, whatever that of the visits is.
    std::vector<VisitedBlock> visited = survey_.visited[traversal];
    std::ranges::sort(visited, {}, [](auto it) { return std::pair(it.instance, it.block); });
    for (size_t at = 1; at < visited.size(); ++at) {
      if (visited[at - 1].instance != visited[at].instance) continue;
      evidence.pairs.push_back({visited[at - 1].block, visited[at].block, 1});
    }
    return choose_owners({&evidence, 1}, 1).closeness >= kLeastTunableCloseness;
  }

  bool bypasses_preloading(uint32_t traversal, PrivateCalls& private_calls) const {
    const std::vector<SiteId>& sites = sites_.sites_of_contexts();
    const size_t context = std::ranges::find(sites, survey_.code[traversal].site) - sites.begin();
    if (context == sites.size()) return false;
    const AllocationContext& calls = facts_.objects.contexts()[context];
    return calls.in_pool || private_calls.include(calls, facts_.code);
  }

  void mark_tunable() {
    if (why_no_preloading(facts_.code.modules())) return;
    PrivateCalls private_calls;
    bool lacks_registers = false;
    for (Finding& finding : advice_.findings) {
      const Site& site = advice_.sites[advice_.traversals[finding.traversal].site];
      if (site.layout.size_bytes > pools::kMaxPooledBytes ||
          bypasses_preloading(finding.traversal, private_calls)) {
        continue;
      }
      if (finding.change == Change{.placement = Placement::by_site}) finding.tune_suffices = true;
      if (finding.change != Change{.placement = Placement::by_instance}) continue;
      if (survey_.tables.hints.empty()) {
        lacks_registers = true;
      } else {
        finding.tune_suffices = has_known_owners(finding.traversal);
      }
    }
    if (lacks_registers) {
      advice_.notes.emplace_back(
          "to learn whether `tune` can give each instance its pool, record with --registers");
    }
  }

  void add_notes() {
    std::vector<std::string>& notes = advice_.notes;
    if (advice_.profile.references() == 0) {
      notes.emplace_back("there are no references");
      return;
    }
    const std::vector<CacheShape>& levels = options_.machine.levels;
    const auto holder = std::ranges::find_if(
        levels, [&](const CacheShape& level) { return level.size_bytes() >= memory_bytes_; });
    if (holder != levels.end()) {
      notes.push_back(fmt::format(
          "the run fits in the cache: it touches about {} KiB, and level {} holds {} KiB.  "
          "If real inputs are larger, record one of those, as the gains will differ",
          memory_bytes_ / 1024, holder - levels.begin() + 1, holder->size_bytes() / 1024));
    }
    if (!facts_.has_pointers) {
      notes.emplace_back(
          "the trace has no loaded values, so pointer chains appear as indexed walks and their "
          "stalls are understated; record it without --no-values");
    }
    if (advice_.findings.empty() && advice_.profile.runs.front().is_flawless()) {
      notes.push_back(std::string("there is nothing worth changing: ") +
                      (!advice_.rejected.empty() ? "no change that was tried gains enough"
                       : advice_.traversals.empty()
                           ? "no traversal waits much for memory"
                           : "the traversals wait little, or are dense already"));
    }
  }

  Advice advice_;
  const RunFacts& facts_;
  Namer& namer_;
  const AdviceOptions& options_;
  Recording& replay_;
  SiteTable sites_;
  Survey survey_;
  /// The index in the advice of each site that it shows.
  std::map<SiteId, uint32_t> site_indices_;
  uint64_t memory_bytes_ = 0;
};

}  // namespace

Advice advise(Profile profile, Recording& recording, const AdviceOptions& options) {
  return Adviser(std::move(profile), recording, options).run();
}

}  // namespace refprof
