// Finds the user's call and the loop of each sampled stack, and groups places by code.
#include "analysis/profile/sampled_places.h"

#include <map>

#include "base/numbers.h"
#include "program/code/loop_heads.h"
#include "program/objects/user_frame.h"

namespace refprof {

namespace {

/// Code is named by a module, a number and a text, whichever of them tell it apart.
using CodeKey = std::tuple<uint32_t, uint64_t, std::string_view>;

class ShareTable {
 public:
  void add(const CodeKey& key, PcId pc, double time, double accesses) {
    auto& [own_time, own_accesses] = groups_[key][pc];
    own_time += time;
    own_accesses += accesses;
  }

  std::vector<CodeShare> sorted() const {
    std::vector<CodeShare> shares;
    for (const auto& [key, by_pc] : groups_) {
      CodeShare& share = shares.emplace_back(
          CodeShare{std::ranges::max_element(by_pc, {}, &ByPc::value_type::second)->first});
      for (const auto& [pc, amounts] : by_pc) {
        share.time += amounts.first;
        share.accesses += amounts.second;
      }
    }
    std::ranges::stable_sort(shares, std::greater(),
                             [](const CodeShare& it) { return std::pair(it.time, it.accesses); });
    return shares;
  }

 private:
  using ByPc = std::map<PcId, std::pair<double, double>>;
  std::map<CodeKey, ByPc> groups_;
};

CodeKey line_of(const Catalog& catalog, PcId pc) {
  const Instruction& call = catalog.instructions[pc];
  if (!call.frames.empty()) {
    const Frame& frame = call.frames[find_user_frame(catalog, {&pc, 1}).frame];
    if (frame.line != 0) return {call.pc.module, frame.line, frame.file};
  }
  return {call.pc.module, call.pc.offset, ""};
}

}  // namespace

std::vector<SampledPlace> sampled_places(const SampledStacks& stacks, const Catalog& catalog) {
  std::vector<std::span<const PcId>> own_calls;
  std::vector<PcId> timed;
  for (const SampledStacks::Stack& stack : stacks.all()) {
    const auto own = std::span(stack.calls).subspan(find_own_call(catalog, stack.calls));
    own_calls.push_back(own);
    if (stack.cpu_ns > 0) timed.insert(timed.end(), own.begin(), own.end());
  }
  timed = sorted_distinct(std::move(timed));
  const std::vector<std::optional<Pc>> heads = innermost_loop_heads(catalog, timed);

  std::vector<SampledPlace> places;
  for (const auto& [calls, cpu_ns, accesses] : stacks.all()) {
    const std::span<const PcId> own = own_calls[places.size()];
    SampledPlace& place = places.emplace_back(SampledPlace{.pc = calls.front(),
                                                           .own_call = own.front(),
                                                           .in_loop = own.front(),
                                                           .cpu_ns = cpu_ns,
                                                           .accesses = accesses});
    for (size_t at = 0; cpu_ns > 0 && at < own.size() && place.loop_head == 0; ++at) {
      if (const auto& head = heads[std::ranges::lower_bound(timed, own[at]) - timed.begin()]) {
        place.in_loop = own[at];
        place.loop_head = head->offset;
      }
    }
  }
  return summed_places(std::move(places));
}

std::vector<SampledPlace> summed_places(std::vector<SampledPlace> places) {
  const auto key_of = [](const SampledPlace& it) {
    return std::tuple(it.pc, it.own_call, it.in_loop, it.loop_head);
  };
  std::ranges::stable_sort(places, {}, key_of);
  std::vector<SampledPlace> sums;
  for (const SampledPlace& place : places) {
    if (sums.empty() || key_of(sums.back()) != key_of(place)) {
      sums.push_back(place);
    } else {
      sums.back().cpu_ns += place.cpu_ns;
      sums.back().accesses += place.accesses;
    }
  }
  return sums;
}

RunShares shares_of(const Profile& profile) {
  const Catalog& catalog = profile.catalog;
  const double all_ns = profile.sampled_cpu_ns();
  const double all_accesses = profile.sampled_accesses();
  ShareTable functions;
  ShareTable loops;
  ShareTable library_calls;
  for (const SampledPlace& place : profile.samples) {
    const double time = ratio(place.cpu_ns, all_ns);
    if (place.own_call != place.pc) {
      library_calls.add(line_of(catalog, place.own_call), place.own_call, time,
                        ratio(place.accesses, all_accesses));
    }
    if (time == 0) continue;
    const Instruction& instruction = catalog.instructions[place.pc];
    functions.add({instruction.pc.module, 0, instruction.function()}, place.pc, time, 0);
    if (place.loop_head == 0) continue;
    loops.add({catalog.instructions[place.in_loop].pc.module, place.loop_head, ""}, place.in_loop,
              time, 0);
  }
  return {functions.sorted(), loops.sorted(), library_calls.sorted()};
}

}  // namespace refprof
