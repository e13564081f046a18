// Chooses each loop's entries, and copies what they lead to. Inner loops go first, and an outer one
// leaves for the original where it meets them.
#include "program/patch/loop_patches.h"

#include <map>
#include <set>

namespace refprof::patch {
namespace {

using Addresses = std::set<uint64_t>;

constexpr int kMostStepsBack = 8;

struct Group {
  Region region;
  std::vector<size_t> hooks;
};

class PatchMaker {
 public:
  PatchMaker(ModuleCode& code, const Region& region, const Addresses& taken)
      : code_(code), taken_(taken) {
    for (const uint64_t pc : region.instructions) {
      if (!taken.contains(pc) && can_be_copied(code.at(pc))) allowed_.insert(pc);
    }
    is_closed_ = region.is_loop && allowed_.size() == region.instructions.size();
  }

  /// Whether the copy now runs the instruction. After a call the program is in the original, so a
  /// loop with calls needs an entry shortly before each hook.
  bool lead_to(uint64_t pc) {
    if (!allowed_.contains(pc)) return false;
    if (is_closed_ && reached().contains(pc)) return true;
    const Instruction* start = &code_.at(pc);
    for (int back = 0; start != nullptr && back < kMostStepsBack && allowed_.contains(start->pc);
         ++back) {
      if (replaced_.contains(start->pc) || add_entry(start->pc)) return true;
      start = code_.only_predecessor(start->pc);
    }
    const auto enters = [&](uint64_t it) { return add_entry(it); };
    return is_closed_ && std::ranges::any_of(Addresses(allowed_), enters) && reached().contains(pc);
  }

  /// The allowed instructions that the entries lead to.
  Addresses reached() const {
    Addresses found;
    for (std::vector<uint64_t> pending(entries_.begin(), entries_.end()); !pending.empty();) {
      const Instruction& it = code_.at(pending.back());
      pending.pop_back();
      if (!allowed_.contains(it.pc) || !found.insert(it.pc).second) continue;
      if (it.flow == Flow::next || it.flow == Flow::branch) pending.push_back(it.next());
      if (it.flow == Flow::jump || it.flow == Flow::branch) pending.push_back(it.target);
    }
    return found;
  }

  std::vector<LoopStep> steps(std::span<const Hook> hooks, std::span<const size_t> own) const {
    std::vector<LoopStep> all;
    for (const uint64_t pc : reached()) {
      if (entries_.contains(pc)) all.push_back({.kind = LoopStep::Kind::enter});
      if (hooks[own.front()].at == pc) all.push_back({.kind = LoopStep::Kind::count});
      for (const size_t hook : own) {
        if (hooks[hook].at == pc) std::ranges::copy(hooks[hook].steps, std::back_inserter(all));
      }
      all.push_back(step_of(LoopStep::Kind::copy, code_.at(pc)));
    }
    return all;
  }

 private:
  bool add_entry(uint64_t pc) {
    const std::vector<uint64_t> replaced = code_.replaced_by_entry(pc);
    const auto is_in_use = [&](uint64_t it) {
      return taken_.contains(it) || replaced_.contains(it);
    };
    if (replaced.empty() || std::ranges::any_of(replaced, is_in_use)) return false;
    entries_.insert(pc);
    replaced_.insert(replaced.begin(), replaced.end());
    allowed_.insert(replaced.begin(), replaced.end());
    return true;
  }

  ModuleCode& code_;
  const Addresses& taken_;
  Addresses allowed_;
  /// It is a loop that never leaves its copy until it ends.
  bool is_closed_ = false;
  Addresses entries_;
  Addresses replaced_;
};

std::vector<Group> groups_of(ModuleCode& code, std::span<const Hook> hooks) {
  std::vector<Group> groups;
  std::map<std::pair<uint64_t, bool>, size_t> by_head;
  for (size_t hook = 0; hook < hooks.size(); ++hook) {
    std::optional<Region> region = code.region_around(hooks[hook].at, kMostCopiedInstructions);
    if (!region) continue;
    const auto [known, is_new] =
        by_head.try_emplace({region->head, region->is_loop}, groups.size());
    if (is_new) groups.push_back({*std::move(region)});
    groups[known->second].hooks.push_back(hook);
  }
  std::ranges::stable_sort(groups, {},
                           [](const Group& it) { return it.region.instructions.size(); });
  return groups;
}

}  // namespace

std::vector<LoopPatch> patch_loops(ModuleCode& code, std::span<const Hook> hooks) {
  std::vector<LoopPatch> patches;
  Addresses taken;
  for (const Group& group : groups_of(code, hooks)) {
    PatchMaker maker(code, group.region, taken);
    LoopPatch patch;
    // A hook can bring an entry, and the instructions that this replaces.
    size_t steps = group.region.instructions.size() + 1;
    for (const size_t hook : group.hooks) {
      steps += hooks[hook].steps.size() + 1 + kEntryJumpBytes;
      if (steps <= kMaxLoopSteps && maker.lead_to(hooks[hook].at)) patch.hooks.push_back(hook);
    }
    if (patch.hooks.empty()) continue;
    patch.steps = maker.steps(hooks, patch.hooks);
    taken.merge(maker.reached());
    patches.push_back(std::move(patch));
  }
  std::ranges::sort(patches, {}, [](const LoopPatch& it) { return it.hooks.front(); });
  return patches;
}

}  // namespace refprof::patch
