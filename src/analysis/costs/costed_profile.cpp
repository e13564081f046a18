// Meters the references beside the engines, and afterwards reads the code and the types at once.
#include "analysis/costs/costed_profile.h"

#include <cmath>

#include "analysis/costs/cost_meter.h"
#include "analysis/costs/use_costs.h"
#include "analysis/loops/source_loops.h"
#include "base/parallel.h"
#include "program/code/shapes.h"

namespace refprof {

namespace {

// Reading code takes time, which these limits save where it would not show. They are not shares,
// so that a change to one loop cannot change how another is treated.
constexpr double kLeastReferencesPerCodeByte = 4;
constexpr uint64_t kLeastMissesForChain = 50;

class CostSink final : public ReferenceSink {
 public:
  CostSink(ProfileBuilder& builder, CostMeter& meter) : builder_(builder), meter_(meter) {}

  bool needs_only_elements() const override { return true; }
  void on_addresses(uint32_t thread, const AddressBatch& batch,
                    const AddressSpace& space) override {
    meter_.add(thread, batch, space);
  }
  void on_elements(uint32_t thread, std::span<const Element> elements, uint64_t stores) override {
    builder_.on_elements(thread, elements, stores);
  }
  void on_gap() override { builder_.on_gap(); }
  void on_checkpoint(const AddressSpace& space) override {
    builder_.set_outside_bytes(meter_.checkpoint());
    builder_.on_checkpoint(space);
  }

 private:
  ProfileBuilder& builder_;
  CostMeter& meter_;
};

/// A repeated string instruction is recorded as one element of each line, but uses all of it.
std::set<PcId> instructions_that_fill_lines(const CodeMap& run, std::span<const PcMisses> counts,
                                            LoopCode& code) {
  std::set<PcId> found;
  for (const PcId id : run.used()) {
    const Pc& pc = run.pcs()[id];
    if (counts[id].l1_misses(kStreamed) == 0) continue;
    const ControlFlow* flow = code.flow_of(pc.module);
    if (flow == nullptr) continue;
    // `operation_at` would analyse the whole function.
    const auto operation = x86::decode(flow->file().bytes_at(pc.offset), pc.offset);
    if (operation && operation->is_repeated) found.insert(id);
  }
  return found;
}

Cost cost_of(const PcMisses& counts, const Pc& pc, LoopCode& code) {
  if (counts.l1_misses(kScattered) >= kLeastMissesForChain && code.follows_chain(pc))
    return counts.cost(Wait::chained);
  Cost cost = counts.cost(Wait::overlapped);
  cost.stall_ns =
      std::lerp(cost.stall_ns, counts.cost(Wait::prefetched).stall_ns, counts.timely_share);
  return cost;
}

std::vector<Cost> costs_by_pc(const Profile& profile, std::vector<PcMisses> counts,
                              LoopCode& code) {
  std::vector<Cost> costs;
  for (const PcId pc : ids_below<PcId>(counts.size())) {
    // The library's string functions cross lines on purpose.
    if (counts[pc].heap_splits > 0 && !is_own_code(profile.catalog, pc)) counts[pc].heap_splits = 0;
    costs.push_back(cost_of(counts[pc], profile.catalog.instructions[pc].pc, code));
    costs.back().references = profile.references_by_pc[pc];
  }
  return costs;
}

/// The instructions that have run, in functions that are busy or have samples of time. A function
/// of the C or C++ runtime is of interest only as a whole.
std::vector<PcId> instructions_worth_a_loop(const Profile& profile, std::span<const PcId> used,
                                            LoopCode& code) {
  const Catalog& catalog = profile.catalog;
  const auto function_of = [&](PcId id) {
    const Pc& pc = catalog.instructions[id].pc;
    const ControlFlow* flow = code.flow_of(pc.module);
    return flow != nullptr ? flow->function_at(pc.offset) : nullptr;
  };
  const std::vector<bool> is_runtime = mapped(catalog.modules, is_runtime_library);
  absl::flat_hash_map<const Symbol*, double> references;
  for (const PcId pc : used) references[function_of(pc)] += profile.references_by_pc[pc];
  for (const SampledPlace& place : profile.samples) {
    if (place.loop_head != 0) references[function_of(place.in_loop)] = INFINITY;
  }
  std::vector<PcId> worthy;
  for (const PcId pc : used) {
    const Symbol* function =
        is_runtime[catalog.instructions[pc].pc.module] ? nullptr : function_of(pc);
    if (function != nullptr &&
        ratio(references[function], function->end - function->start) >= kLeastReferencesPerCodeByte)
      worthy.push_back(pc);
  }
  return worthy;
}

}  // namespace

Profile costed_profile_of(Recording& recording, const AnalysisOptions& options) {
  const RunFacts& facts = recording.facts();
  ProfileBuilder builder(options, {options.streams}, recording);
  CostMeter meter(facts);
  CostSink sink(builder, meter);
  recording.read(sink);
  std::vector<PcMisses> counts = meter.finish();
  // Selecting the streams leaves a core idle at times.
  LoopCode code(facts.code.modules());
  std::future<std::vector<CodeMark>> marks =
      std::async(std::launch::async, [&] { return marks_of(facts.code, code); });
  Profile profile = finished_profile(builder, recording);
  add_marks(profile.catalog, marks.get());
  // The builder is not shown the references of a trace that names no instructions.
  if (!facts.has_pcs) return profile;

  recording.progress().begin("finding loops and types");
  Namer& namer = recording.namer();
  SiteTable sites(facts, namer);
  const UsesBySite uses = meter.samples().by_site(sites);
  profile.catalog.origins = namer.catalog().origins;
  const std::set<PcId> fill_lines = instructions_that_fill_lines(facts.code, counts, code);
  for (const PcId pc : fill_lines)
    counts[pc].used_bytes = counts[pc].watched_lines * StandardCore::kLineBytes;
  std::vector<UseCost> samples;
  std::vector<Cost> by_pc;
  run_in_parallel({[&] { samples = sampled_fields(uses, sites, namer.catalog(), fill_lines); },
                   [&] {
                     mark_loops(profile.catalog,
                                instructions_worth_a_loop(profile, facts.code.used(), code), code,
                                namer);
                     by_pc = costs_by_pc(profile, std::move(counts), code);
                   }});
  profile.machine = kStandardMachine;
  profile.costs = share_out(by_pc, std::move(samples));
  for (UseCost& use : profile.costs) use.cost.stall_ns += use.cost.references * kReferenceNs;
  return profile;
}

}  // namespace refprof
