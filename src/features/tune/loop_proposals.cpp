// Gives each hot load a look-ahead hook if it can have one, and else a stream.
#include <map>

#include "features/show/places.h"
#include "features/tune/proposals.h"
#include "program/code/preloading.h"
#include "program/patch/loop_patches.h"

namespace refprof {
namespace {

/// In visits, by the index of LoopSet::at_distance.
constexpr std::array<uint32_t, kDistanceCount> kStreamDistances{16, 8, 32};
constexpr std::array<uint32_t, kDistanceCount> kLookAheadDistances{32, 16, 64};
constexpr size_t kMostLoops = 12;
constexpr size_t kMostStreamsInLoop = 3;
/// What a load needs for a plan that is not timed.
constexpr double kCautiousTimeShare = 0.1;
constexpr double kCautiousRepeatShare = 0.5;

/// The order is seen to change if the addresses come again, and few of them in the same order.
bool may_repeat(const HotLoad& load) {
  return load.revisit_share < 0.5 || load.repeat_share > 0.3 * load.revisit_share;
}
class LoopProposer {
 public:
  LoopProposer(Recording& recording, std::span<const HotLoad> loads, Tuning& tuning)
      : recording_(recording), tuning_(tuning) {
    for (const HotLoad& load : loads) {
      if (code_of(place_of(load.pc).module) != nullptr)
        loads_[place_of(load.pc).module].push_back(&load);
    }
  }

  /// `takes` is asked with each load, and whether its hook would look ahead.
  template <typename Takes>
  std::vector<TunedLoop> loops(size_t distance, size_t streams_in_loop, size_t most, Takes takes) {
    std::vector<TunedLoop> all;
    for (const auto& [module, loads] : loads_) {
      patch::ModuleCode& code = *code_of(module);
      std::vector<patch::Hook> hooks;
      std::vector<const HotLoad*> hooked;
      std::map<uint64_t, size_t> hooks_in_region;
      for (const HotLoad* load : loads) {
        const patch::Target target = target_of(*load);
        const auto region = code.region_around(target.pc, patch::kMostCopiedInstructions);
        if (!region) continue;
        std::optional<patch::Hook> hook =
            look_ahead_hook(code, target, kLookAheadDistances[distance]);
        const bool looks_ahead = hook.has_value();
        size_t& earlier = hooks_in_region[region->head];
        if (!hook && earlier < streams_in_loop && may_repeat(*load))
          hook = stream_hook(code, target, kStreamDistances[distance]);
        if (!hook || !takes(*load, looks_ahead)) continue;
        ++earlier;
        hooks.push_back(*std::move(hook));
        hooked.push_back(load);
      }
      for (patch::LoopPatch& loop : patch_loops(code, hooks)) {
        TunedLoop& tuned = all.emplace_back(loop_at(*hooked[loop.hooks.front()]));
        tuned.plan.steps = std::move(loop.steps);
        for (const size_t hook : loop.hooks) {
          const bool is_stream = hooks[hook].steps.back().kind == LoopStep::Kind::stream;
          (is_stream ? tuned.stream_distance : tuned.look_ahead_distance) =
              (is_stream ? kStreamDistances : kLookAheadDistances)[distance];
          tuned.time_share += hooked[hook]->time_share;
        }
      }
    }
    std::ranges::stable_sort(all, std::greater(), &TunedLoop::time_share);
    all.resize(std::min(all.size(), most));
    return all;
  }

 private:
  const Pc& place_of(PcId pc) const { return recording_.facts().code.pcs()[pc]; }

  /// Null for code that is in no file, or that runs before the library can.
  patch::ModuleCode* code_of(uint32_t index) {
    const auto [known, is_new] = codes_.try_emplace(index);
    const Module& module = recording_.facts().code.modules()[index];
    if (is_new && !module.is_dynamic_loader()) {
      if (auto file = ElfFile::open_build(module.path, module.identity))
        known->second.emplace(*std::move(file));
    }
    return known->second ? &*known->second : nullptr;
  }

  patch::Target target_of(const HotLoad& load) const {
    patch::Target target{place_of(load.pc).offset, load.offsets};
    for (const auto& [pc, stride] : load.strided_before) {
      if (place_of(pc).module == place_of(load.pc).module)
        target.strides[place_of(pc).offset] = stride;
    }
    return target;
  }

  TunedLoop loop_at(const HotLoad& load) const {
    const Catalog& catalog = recording_.namer().catalog();
    const Pc& pc = place_of(load.pc);
    const Frame frame = user_frame(catalog, load.pc);
    return {.plan = {.module = tuning_.number_of(catalog.modules[pc.module]),
                     .place = describe(catalog, pc, frame)},
            .place = frame,
            .offset = pc.offset};
  }

  Recording& recording_;
  Tuning& tuning_;
  /// These two are by the run's modules.
  std::map<uint32_t, std::optional<patch::ModuleCode>> codes_;
  std::map<uint32_t, std::vector<const HotLoad*>> loads_;
};

bool takes_any(const HotLoad& /*load*/, bool /*looks_ahead*/) { return true; }

}  // namespace

void propose_loops(Recording& recording, std::span<const HotLoad> loads, Tuning& tuning) {
  LoopProposer proposer(recording, loads, tuning);
  const bool may_stream = !may_filter_calls(recording.facts().code.modules());
  tuning.loops = proposer.loops(0, 1, kMostLoops, [&](const HotLoad& load, bool looks_ahead) {
    return load.time_share >= kCautiousTimeShare &&
           (looks_ahead || (may_stream && load.repeat_share >= kCautiousRepeatShare));
  });
  std::vector<LoopSet>& sets = tuning.proposals.loops;
  for (const size_t streams : {size_t{1}, kMostStreamsInLoop}) {
    LoopSet set{streams == 1 ? "prefetching" : "prefetching, with more streams"};
    for (size_t distance = 0; distance < kDistanceCount; ++distance)
      set.at_distance[distance] = proposer.loops(distance, streams, kMostLoops, takes_any);
    const auto plans = [](const LoopSet& it) {
      return mapped(it.at_distance[0], &TunedLoop::plan);
    };
    if (!plans(set).empty() && (sets.empty() || plans(set) != plans(sets.back())))
      sets.push_back(std::move(set));
  }
}

void take_every_loop(Recording& recording, std::span<const HotLoad> loads, Tuning& tuning) {
  std::vector<HotLoad> all(loads.begin(), loads.end());
  for (HotLoad& load : all) load.revisit_share = 0;
  for (const PcId pc : recording.facts().code.used()) all.push_back({.pc = pc, .offsets = {0}});
  tuning.loops = LoopProposer(recording, all, tuning).loops(0, 2, kMaxPlanLoops, takes_any);
}

}  // namespace refprof
