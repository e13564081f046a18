// Pairs functions by their code and their names. Within a function that is unchanged, instructions
// match by position. In others they match by shape, and by source line once the pairs so far have
// shown how far the lines have moved.
#include "analysis/profile/code_matching.h"

#include <numeric>

#include "program/code/shapes.h"

namespace refprof {

namespace {

using Groups = Pairing::Groups;

struct MachineFunction {
  uint64_t print = 0;
  std::string_view name;
  std::string_view file;
  size_t instructions = 0;
};

/// How far the lines of one source file have moved, by the first build's line.
using LineShifts = std::map<int64_t, int64_t>;

class CodeMatcher {
 public:
  CodeMatcher(const BuildInstructions& builds, const BuildReferences& references)
      : builds_(builds), pairs_(builds[0].size(), builds[1].size()) {
    for (const size_t side : {0, 1}) {
      list_functions(side);
      pairs_.set_weights(
          side, mapped(by_address_[side], [&](size_t item) { return references[side][item]; }));
    }
    functions_paired_ = Pairing(functions_[0].size(), functions_[1].size());
    pair_functions();
    pair_instructions();
  }

  /// By the items' numbers in the lists that were given.
  Pairing result() const {
    Pairing pairing(builds_[0].size(), builds_[1].size());
    for (size_t item = 0; item < builds_[0].size(); ++item) {
      if (const auto& other = pairs_.partner(0, item))
        pairing.join(by_address_[0][item], by_address_[1][*other]);
    }
    return pairing;
  }

 private:
  /// Here instructions are numbered in the order of their addresses.
  const Instruction& at(size_t side, size_t item) const {
    return *builds_[side][by_address_[side][item]];
  }
  size_t function_of(size_t side, size_t item) const {
    return function_of_[side][by_address_[side][item]];
  }

  void list_functions(size_t side) {
    absl::flat_hash_map<std::tuple<uint32_t, uint64_t, std::string_view>, size_t> ids;
    for (const Instruction* it : builds_[side]) {
      const uint64_t start = it->mark.function_start;
      const MachineFunction function{it->mark.function_print, it->function(),
                                     it->frames.empty() ? "" : it->frames.back().file_name()};
      function_of_[side].push_back(
          find_or_append(ids, {it->pc.module, start, start == 0 ? function.name : ""},
                         functions_[side], function));
      ++functions_[side][function_of_[side].back()].instructions;
    }
    by_address_[side].resize(builds_[side].size());
    std::iota(by_address_[side].begin(), by_address_[side].end(), 0);
    std::ranges::sort(by_address_[side], {}, [&](size_t item) {
      return std::pair(builds_[side][item]->pc.module, builds_[side][item]->pc.offset);
    });
  }

  void pair_functions() {
    const auto by = [&](Groups rule, auto key_of) {
      functions_paired_.pair_by(
          rule, [&](size_t side, size_t item) { return key_of(functions_[side][item]); });
    };
    using It = const MachineFunction&;
    by(Groups::all, [](It it) { return key_if(it.print != 0, it.print, it.name, it.file); });
    by(Groups::all, [](It it) { return key_if(it.print != 0, it.print, it.name); });
    by(Groups::single, [](It it) { return key_if(!it.name.empty(), it.name, it.file); });
    by(Groups::single, [](It it) { return key_if(!it.name.empty(), it.name); });
    by(Groups::equal_in_size, [](It it) { return key_if(it.print != 0, it.print); });
    functions_paired_.pair_by(votes_of_rare_shapes());
    by(Groups::all, [](It it) { return key_if(!it.name.empty(), it.name, it.file); });
  }

  /// For functions that were edited and have no name in common: the shapes that only they have.
  Pairing::Votes votes_of_rare_shapes() const {
    constexpr double kLeastVotes = 3;
    constexpr double kLeastShare = 0.25;
    Pairing rare(builds_[0].size(), builds_[1].size());
    rare.pair_by(Groups::single, [&](size_t side, size_t item) {
      const uint32_t shape = at(side, item).mark.shape;
      return key_if(shape != 0 && !functions_paired_.partner(side, function_of(side, item)), shape);
    });
    Pairing::Votes votes;
    for (size_t item = 0; item < builds_[0].size(); ++item) {
      if (const auto& other = rare.partner(0, item))
        ++votes[{function_of(0, item), function_of(1, *other)}];
    }
    std::erase_if(votes, [&](const auto& vote) {
      const size_t size = std::max(functions_[0][vote.first.first].instructions,
                                   functions_[1][vote.first.second].instructions);
      return vote.second < std::max(kLeastVotes, kLeastShare * static_cast<double>(size));
    });
    return votes;
  }

  /// A round among the instructions of each pair of functions.
  void within_functions(Groups rule, auto key_of) {
    pairs_.pair_by(rule, [&](size_t side, size_t item) {
      const std::optional<size_t> function =
          functions_paired_.pair_of(side, function_of(side, item));
      const auto key = key_of(side, at(side, item));
      using Key = typename decltype(key)::value_type;
      return key_if(function && key, function.value_or(0), key.value_or(Key()));
    });
  }

  static std::string_view innermost_name(const Instruction& it) {
    return it.frames.size() > 1 ? std::string_view(it.frames.front().function) : "";
  }
  static bool has_line(const Instruction& it) {
    return !it.frames.empty() && it.frames.front().line != 0;
  }

  void pair_instructions() {
    using It = const Instruction&;
    within_functions(Groups::single, [](size_t /*side*/, It it) {
      return key_if(it.mark.shape != 0, it.mark.function_print,
                    it.pc.offset - it.mark.function_start);
    });
    within_functions(Groups::single, [](size_t /*side*/, It it) {
      return key_if(it.mark.shape != 0, it.mark.shape, innermost_name(it));
    });
    learn_line_shifts();
    for (const bool needs_shape : {true, false}) {
      for (const bool looks_back : {true, false}) pair_by_lines(needs_shape, looks_back);
    }
    // Where both builds have lines, those have had the last word.
    const bool has_lines = std::ranges::all_of(builds_, [](const auto& build) {
      return std::ranges::any_of(build, [](const Instruction* it) { return has_line(*it); });
    });
    within_functions(Groups::equal_in_size, [&](size_t /*side*/, It it) {
      return key_if(it.mark.shape != 0 && !(has_lines && has_line(it)), it.mark.shape);
    });
    within_functions(Groups::single, [&](size_t /*side*/, It it) {
      return key_if(it.mark.shape != 0, own_half_of(it.mark.shape),
                    has_lines ? innermost_name(it) : "");
    });
  }

  void learn_line_shifts() {
    for (size_t item = 0; item < builds_[0].size(); ++item) {
      const std::optional<size_t>& other = pairs_.partner(0, item);
      if (!other) continue;
      const InlineChain& firsts = at(0, item).frames;
      const InlineChain& seconds = at(1, *other).frames;
      for (size_t depth = 0; firsts.size() == seconds.size() && depth < firsts.size(); ++depth) {
        const Frame& first = firsts[depth];
        if (first.line != 0 && seconds[depth].line != 0)
          shifts_[first.file].try_emplace(first.line, int64_t{seconds[depth].line} - first.line);
      }
    }
    // A line that has moved unlike both its neighbours probably only looks like its partner.
    for (auto& [file, shifts] : shifts_) {
      const std::vector<std::pair<int64_t, int64_t>> known(shifts.begin(), shifts.end());
      for (size_t at = 1; at + 1 < known.size(); ++at) {
        if (known[at - 1].second == known[at + 1].second)
          shifts[known[at].first] = known[at - 1].second;
      }
    }
  }

  /// The frame's line in the second build, if it has moved as far as the nearest known line before
  /// it or after it.
  int64_t line_of(size_t side, const Frame& frame, bool looks_back) const {
    const auto file = shifts_.find(frame.file);
    if (side == 1 || file == shifts_.end()) return frame.line;
    const LineShifts& shifts = file->second;
    auto known = looks_back ? shifts.upper_bound(frame.line) : shifts.lower_bound(frame.line);
    if (known == shifts.end() || (looks_back && known != shifts.begin())) --known;
    return frame.line + known->second;
  }

  /// Copies of an instruction, as unrolling makes them, are paired as far as both builds have them.
  void pair_by_lines(bool needs_shape, bool looks_back) {
    const auto shape_of = [&](const Instruction& it) {
      return needs_shape ? own_half_of(it.mark.shape) : 0;
    };
    const Groups rule = needs_shape ? Groups::all : Groups::equal_in_size;
    within_functions(rule, [&](size_t side, const Instruction& it) {
      const auto line = [&](const Frame& frame) { return line_of(side, frame, looks_back); };
      return key_if(has_line(it), innermost_name(it), mapped(it.frames, line), shape_of(it));
    });
    // This round finds code that only one build has inlined.
    pairs_.pair_by(rule, [&](size_t side, size_t item) {
      const Instruction& it = at(side, item);
      using Key = std::tuple<std::string_view, int64_t, uint32_t>;
      if (!has_line(it)) return std::optional<Key>();
      const Frame& frame = it.frames.front();
      return std::optional(Key(frame.function, line_of(side, frame, looks_back), shape_of(it)));
    });
  }

  const BuildInstructions& builds_;
  std::array<std::vector<MachineFunction>, 2> functions_;
  std::array<std::vector<size_t>, 2> function_of_;
  std::array<std::vector<size_t>, 2> by_address_;
  Pairing functions_paired_{0, 0};
  Pairing pairs_;
  absl::flat_hash_map<std::string, LineShifts> shifts_;
};

}  // namespace

Pairing match_instructions(const BuildInstructions& builds, const BuildReferences& references) {
  return CodeMatcher(builds, references).result();
}

}  // namespace refprof
