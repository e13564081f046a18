// Takes each run through the passes of `advise`, and gathers what they find into its advice.
#include "features/advise/adviser.h"

#include "analysis/loops/source_loops.h"
#include "analysis/profile/compatibility.h"
#include "analysis/profile/profile_builder.h"
#include "features/advise/evidence_finder.h"

namespace refprof {

namespace {

constexpr size_t kMaxTraversals = 8;
constexpr double kLeastStallShare = 0.01;
/// So many more are shown that hardly stall, if each takes this share of the run.
constexpr size_t kMaxBusyTraversals = 4;
constexpr double kLeastBusyShare = 0.03;
constexpr size_t kMaxContentions = 16;
constexpr size_t kMaxContentionsOfSite = 4;
/// Copies are looked for among the instructions of so many uses.
constexpr size_t kMaxComparedUses = 500;
constexpr uint64_t kLeastReferences = 1000;
/// A field is a link, or is hot, if it is used so at one in this many visits.
constexpr uint64_t kLinkFieldOneIn = 50;
constexpr uint64_t kHotFieldOneIn = 10;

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
      : advice_{.inputs = {{recording.name(), profile.runs.front(), arena_use_of(profile)}},
                .machine = options.machine,
                .bursts = recording.bursts(),
                .is_machine_measured = options.is_machine_measured,
                .knows_page_sizes = recording.end().huge_pages.has_value()},
        options_(options),
        replay_(recording),
        code_(profile.catalog.modules) {
    advice_.profile = std::move(profile);
  }

  Advice run() {
    time_uses();
    choose_traversals();
    read_whole_run();
    for (const TypeOverride& given : options_.types) given.require_site(advice_.profile.catalog);
    list_uses();
    share_out_time();
    rank_findings(try_changes(plan_trials(advice_, survey_), replay_, advice_, survey_), advice_);
    mark_tunable(replay_, survey_, advice_);
    add_outlook(replay_, survey_, advice_);
    add_notes();
    return std::move(advice_);
  }

 private:
  void time_uses() {
    survey_.uses = count_uses(replay_);
    const std::vector<uint64_t>& threads = replay_.recording().facts().thread_references;
    if (std::ranges::count_if(threads, [](uint64_t it) { return it >= kLeastReferences; }) > 1) {
      SharingFinder finder(replay_.uses());
      replay_.scan_whole_run("looking for shared lines", [&](const Batch& it) { finder.add(it); });
      survey_.sharing = finder.finish();
      keep_main_contentions();
    }
    pace_and_time(replay_, code_, survey_, advice_);
    // The replay has named more globals.
    advice_.profile.catalog = replay_.recording().namer().catalog();
  }

  /// One busy site, such as a lock, must not crowd out the others.
  void keep_main_contentions() {
    std::map<std::pair<SiteId, bool>, size_t> counts;
    std::vector<Contention>& all = survey_.sharing.contentions;
    std::erase_if(all, [&](const Contention& it) {
      return ++counts[{replay_.uses()[it.sharers[0].use].site, it.is_false()}] >
             kMaxContentionsOfSite;
    });
    all.resize(std::min(all.size(), kMaxContentions));
  }

  std::vector<std::pair<PcId, PcId>> find_copies() {
    std::vector<const UseCounts*> busiest =
        mapped(survey_.uses, [](auto& it) { return &std::as_const(it); });
    std::erase_if(busiest, [](const UseCounts* use) { return use->count() == 0; });
    std::ranges::stable_sort(busiest, std::greater(), &UseCounts::ns);
    busiest.resize(std::min(busiest.size(), kMaxComparedUses));
    const auto pcs = mapped(busiest, [](const UseCounts* use) { return use->offsets.pc; });
    return copies_among(sorted_distinct(pcs), code_, replay_.recording().namer());
  }

  /// The longest stall stays first.
  void keep_worthy(std::vector<TraversalCode> all) {
    const Catalog& catalog = advice_.profile.catalog;
    size_t stalling = 0;
    size_t busy = 0;
    for (TraversalCode& code : all) {
      double ns = 0;
      uint64_t references = 0;
      for (const UseId use : code.members) {
        ns += survey_.uses[use].ns;
        references += survey_.uses[use].count();
      }
      const Pc& pc = catalog.instructions[replay_.uses()[code.members.front()].pc].pc;
      if (references < kLeastReferences || catalog.modules[pc.module].is_dynamic_loader()) continue;
      const bool is_worthy =
          (code.stall_ns > kLeastStallShare * advice_.stall_ns && ++stalling <= kMaxTraversals) ||
          (ns > kLeastBusyShare * advice_.run_ns && ++busy <= kMaxBusyTraversals);
      // A prefetch for one array of a loop gains nothing while the others still miss.
      const bool misses_beside_worthy =
          code.kind == WalkKind::indexed && survey_.uses[code.members.front()].leaps_lines() &&
          std::ranges::any_of(survey_.code, [&](const TraversalCode& other) {
            return other.part == code.part && other.kind == WalkKind::indexed &&
                   4 * survey_.uses[code.members.front()].count() >
                       survey_.uses[other.members.front()].count();
          });
      if (is_worthy || (misses_beside_worthy && ++busy <= kMaxBusyTraversals))
        survey_.code.push_back(std::move(code));
    }
  }

  void describe_sites() {
    std::vector<double> site_stall_ns(replay_.sites().size());
    for (size_t use = 1; use < survey_.uses.size(); ++use) {
      site_stall_ns[replay_.uses()[use].site] += survey_.uses[use].stall_ns();
    }
    std::vector<SiteId> shown;
    for (const TraversalCode& code : survey_.code) index_or_append(shown, code.site);
    for (const Contention& contention : survey_.sharing.contentions) {
      for (const Sharer& it : contention.sharers)
        index_or_append(shown, replay_.uses()[it.use].site);
    }
    std::ranges::stable_sort(shown, std::greater(), [&](SiteId id) { return site_stall_ns[id]; });
    SiteDescriber describer(advice_.profile.catalog, replay_, survey_.uses, options_.types);
    for (const SiteId id : shown) {
      survey_.site_indices[id] = static_cast<uint32_t>(advice_.sites.size());
      advice_.sites.push_back(describer.describe(id));
      advice_.sites.back().stall_share = ratio(site_stall_ns[id], advice_.stall_ns);
    }
  }

  void choose_traversals() {
    const std::vector<std::pair<PcId, PcId>> copies = find_copies();
    const Loops loops = loops_of(advice_.profile, replay_.uses(), survey_.uses, copies);
    keep_worthy(
        find_traversal_code(advice_.profile.catalog, loops, copies, replay_.uses(), survey_.uses));
    describe_sites();
    for (const TraversalCode& code : survey_.code) {
      const UseCounts& lead = survey_.uses[code.members.front()];
      const auto [signatures, order] =
          streams_through(advice_.profile, loops.all[code.loop],
                          mapped(code.members, [&](UseId use) { return replay_.uses()[use].pc; }));
      advice_.traversals.push_back(
          {.kind = code.kind,
           .site = survey_.site_indices[code.site],
           .stride_bytes = code.kind == WalkKind::stride ? lead.stride_bytes : 0,
           .signatures = signatures,
           .order = order,
           .stall_share = ratio(code.stall_ns, advice_.stall_ns)});
      place_traversal(replay_, advice_.profile, code, advice_.traversals.back());
    }
  }

  /// An excerpt is enough for times, but counts of references, nodes and walks must be exact.
  void read_whole_run() {
    EvidenceFinder evidence(replay_, code_, survey_, advice_);
    const auto group_of = [&](const UseKey& use) {
      const auto index = survey_.site_indices.find(use.site);
      return index == survey_.site_indices.end() ? UINT32_MAX : index->second;
    };
    WorkingSet working_set(mapped(replay_.uses(), group_of), advice_.sites.size());
    OffsetRecount recount(survey_.uses);
    measure_walks(replay_, advice_, survey_, [&](const Batch& batch) {
      recount.add(batch);
      working_set.add(batch);
      evidence.add(batch);
    });
    touched_bytes_ = recount.touched_bytes();
    advice_.profile.catalog = replay_.recording().namer().catalog();
    advice_.working_set = working_set.of_run();
    for (size_t site = 0; site < advice_.sites.size(); ++site)
      advice_.sites[site].working_set = working_set.of_group(site);
    list_fields();
    evidence.finish();
  }

  /// `rep movs` and the like are recorded as one small access in each line, but touch all of it.
  void widen_string_operations(const TraversalCode& code) {
    for (const UseId id : code.members) {
      UseCounts& use = survey_.uses[id];
      if (use.stride_bytes != kModelLineBytes) continue;
      const auto operation =
          code_.operation_at(advice_.profile.catalog.instructions[use.offsets.pc].pc);
      if (operation && !operation->operand) use.offsets.size_bytes = kModelLineBytes;
    }
  }

  void list_fields() {
    for (size_t index = 0; index < survey_.code.size(); ++index) {
      const TraversalCode& code = survey_.code[index];
      Traversal& traversal = advice_.traversals[index];
      const Site& site = advice_.sites[traversal.site];
      widen_string_operations(code);
      traversal.link_fields =
          busy_fields(site, code.links, survey_.uses, traversal.visits / kLinkFieldOneIn);
      traversal.hot_fields =
          busy_fields(site, code.members, survey_.uses, traversal.visits / kHotFieldOneIn);
    }
  }

  void list_uses() {
    for (size_t id = 1; id < survey_.uses.size(); ++id) {
      const auto [pc, site_id] = replay_.uses()[id];
      const UseCounts& counts = survey_.uses[id];
      Use use{pc, replay_.sites()[site_id].origin, "", counts.count(), counts.stall_ns()};
      if (const auto index = survey_.site_indices.find(site_id);
          index != survey_.site_indices.end()) {
        Site& site = advice_.sites[index->second];
        add_field_references(site, counts);
        if (const auto field = field_of(site, counts)) {
          use.field = site.layout.name + (site.layout.name.empty() ? "" : "::") +
                      site.layout.fields[*field].name;
        }
      }
      advice_.uses.push_back(std::move(use));
    }
  }

  void share_out_time() {
    for (size_t index = 0; survey_.real_time && index < survey_.code.size(); ++index) {
      advice_.traversals[index].time_share = survey_.real_time->share_of(survey_.code[index].body);
    }
  }

  /// A huge block whose elements the loops step through is an array, and no arena.
  void drop_arena_if_it_is_an_array() {
    ArenaUse& arena = advice_.inputs.front().arena;
    for (const Traversal& traversal : advice_.traversals) {
      const Site& site = advice_.sites[traversal.site];
      const auto is_linked = [&](const Traversal& it) {
        return it.site == traversal.site && it.kind == WalkKind::pointer_chain;
      };
      if (site.is_array && std::ranges::none_of(advice_.traversals, is_linked) &&
          (!site.layout.name.empty() || traversal.evidence.key_load) &&
          advice_.profile.catalog.origins[site.origin].key() == arena.busiest.key() &&
          !site.layout.name.ends_with("char"))
        arena = {};
    }
  }

  void add_notes() {
    std::vector<std::string>& notes = advice_.notes;
    if (advice_.profile.references() == 0) {
      notes.emplace_back("there are no references");
      return;
    }
    drop_arena_if_it_is_an_array();
    const std::vector<CacheShape>& levels = options_.machine.levels;
    const auto holder = std::ranges::find_if(levels, [&](const CacheShape& level) {
      return static_cast<double>(level.size_bytes()) >= touched_bytes_;
    });
    // Bursts may show only a part of the run's data: then each touches other lines, or the heap is
    // larger than what they touch.
    const auto saw_all_data = [&] {
      const auto streams = [](const Traversal& it) {
        return it.kind == WalkKind::stride && it.repetitions() < 1.5;
      };
      return replay_.recording().excerpt().carried_over_share() > 0.5 &&
             (advice_.bursts.bursts == 0 ||
              (replay_.recording().facts().peak_heap_bytes <= holder->size_bytes() &&
               std::ranges::none_of(advice_.traversals, streams)));
    };
    // A shared line costs the same whatever the size of the data.
    const bool is_about_sharing =
        !advice_.findings.empty() && advice_.findings.front().change.remedy == Remedy::pad;
    if (holder != levels.end() && saw_all_data() && !is_about_sharing) {
      notes.push_back(fmt::format(
          "the run fits in the cache: it touches about {:.0f} KiB, and level {} holds {} KiB.  "
          "If real inputs are larger, record one of those, as the gains will differ",
          touched_bytes_ / 1024, holder - levels.begin() + 1, holder->size_bytes() / 1024));
    }
    if (auto note = replay_.note_on_excerpt()) notes.push_back(std::move(*note));
    if (!replay_.recording().facts().has_pointers) {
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
  const AdviceOptions& options_;
  Replay replay_;
  LoopCode code_;
  Survey survey_;
  double touched_bytes_ = 0;
};

}  // namespace

Advice advise(std::span<const std::shared_ptr<Source>> sources, const AnalysisOptions& analysis,
              const AdviceOptions& options, Progress& progress) {
  std::vector<Advice> inputs;
  for (const auto& source : sources) {
    RecordingOptions replayed = for_replays(analysis.references, options.machine, options.budget);
    replayed.is_replayed = true;
    Recording recording(source, replayed, progress);
    Profile profile = profile_of(recording, analysis);
    if (recording.start_over_in_bursts()) profile = profile_of(recording, analysis);
    if (!inputs.empty()) {
      require_one_build(inputs[0].inputs.front().name, inputs[0].profile.catalog.modules,
                        recording.name(), profile.catalog.modules);
    }
    inputs.push_back(Adviser(std::move(profile), recording, options).run());
  }
  return across_inputs(std::move(inputs));
}

}  // namespace refprof
