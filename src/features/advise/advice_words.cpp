// Puts traversals and the gains of findings into sentences.
#include "features/advise/advice_words.h"

#include <algorithm>

#include "features/show/places.h"
#include "features/show/run_notes.h"

namespace refprof {

namespace {

constexpr size_t kNamedFields = 8;

/// "4", "2.5", "3,125".
std::string roughly(double number) {
  return number < 9.95 ? fmt::format("{:.2g}", number) : grouped(number);
}

std::string whole_percent(double share) {
  return share > 0 && share < 0.005 ? "under 1%" : fmt::format("{:.0f}%", 100 * share);
}

const Origin& origin_of(const Advice& advice, const Site& site) {
  return advice.profile.catalog.origins[site.origin];
}

std::string nodes_name(const Advice& advice, const Site& site) {
  const std::string_view noun = site.is_array ? "elements" : "objects";
  return site.layout.name.empty() ? fmt::format("the {} of {}", noun, site_name(advice, site))
                                  : fmt::format("{} {}", site.layout.name, noun);
}

std::string placement_evidence(const Advice& advice, const Traversal& traversal) {
  const Site& site = advice.sites[traversal.site];
  const char* seen = advice.bursts.bursts > 0 ? " in the bursts" : "";
  if (traversal.instances > 1 && traversal.interleaving >= 0.5) {
    return fmt::format("{}{} are interleaved by {}.",
                       counted(traversal.instances, instance_noun(traversal)), seen,
                       site_name(advice, site));
  }
  return fmt::format("Its {}{} {} from {}.", counted(traversal.nodes, "node"), seen,
                     traversal.nodes == 1 ? "comes" : "come", site_name(advice, site));
}

std::string field_evidence(const Advice& advice, const Traversal& traversal) {
  const Site& site = advice.sites[traversal.site];
  const std::string lines = roughly(traversal.lines_per_visit);
  const std::string fields =
      traversal.hot_fields.empty()
          ? ""
          : fmt::format("{} ({}) on ", counted(traversal.hot_fields.size(), "field"),
                        in_prose(field_names(site, traversal.hot_fields)));
  return fmt::format(
      "At each {}-byte node it uses {}{} cache line{}, and {} of each line's {} bytes.",
      site.layout.size_bytes, fields, lines, lines == "1" ? "" : "s",
      roughly(traversal.bytes_used_per_line), kModelLineBytes);
}

std::string order_in_bursts(const Traversal& traversal) {
  const std::string walks = fmt::format(
      "In the bursts it visits {} nodes for each walk that begins", roughly(traversal.length()));
  if (traversal.repetitions() < 1.05) return walks + ", and hardly comes back to any.";
  return fmt::format(
      "{}. The whole run meets each node an estimated {} times; the order repeats {} of the time.",
      walks, roughly(traversal.repetitions()), whole_percent(traversal.stability));
}

std::string order_evidence(const Traversal& traversal) {
  const std::string walks =
      fmt::format("It makes {} of {} nodes{}", counted(traversal.walks, "walk"),
                  roughly(traversal.length()), traversal.walks > 1 ? " on average" : "");
  if (traversal.repetitions() < 1.05) return walks + ", and meets each node about once.";
  return fmt::format("{} and meets each node {} times; the order repeats {} of the time.", walks,
                     roughly(traversal.repetitions()), whole_percent(traversal.stability));
}

/// "a list walk through Order::next at book.cpp:79".
std::string traversal_name(const Advice& advice, const Traversal& traversal) {
  const Site& site = advice.sites[traversal.site];
  std::vector<std::string> links = field_names(site, traversal.link_fields);
  if (site.layout.is_container_node() && !links.empty()) {
    links.back() += " in each " + site.layout.name;
  } else {
    for (std::string& link : links) {
      link.insert(0, site.layout.name.empty() ? "the pointer at offset " : site.layout.name + "::");
    }
  }
  std::string walk;
  if (traversal.kind == WalkKind::stride) {
    walk = fmt::format("a walk in steps of {} bytes over {}", traversal.stride_bytes,
                       nodes_name(advice, site));
  } else if (traversal.kind == WalkKind::indexed) {
    walk = "an indexed walk over " + nodes_name(advice, site);
  } else if (links.empty()) {
    walk = "a pointer chase over " + nodes_name(advice, site);
  } else {
    walk =
        (links.size() == 1 ? "a list walk through " : "a pointer chase through ") + in_prose(links);
  }
  return fmt::format("{}{} at {}", walk, site.layout.name.empty() ? "," : "",
                     loop_place(advice, traversal));
}

}  // namespace

std::string in_prose(std::vector<std::string> items) {
  if (items.size() > kNamedFields) {
    items[kNamedFields - 1] = fmt::format("{} more", items.size() - kNamedFields + 1);
    items.resize(kNamedFields);
  }
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string site_name(const Advice& advice, const Site& site) {
  const Origin& origin = origin_of(advice, site);
  if (origin.kind == RegionKind::heap) return "the allocation at " + site_place(advice, site);
  return origin.place.function.empty() ? describe(advice.profile.catalog, origin)
                                       : "the global " + origin.place.function;
}

std::string place_of(const Advice& advice, PcId pc) {
  const Catalog& catalog = advice.profile.catalog;
  return short_place(catalog, catalog.instructions[pc].pc, user_frame(catalog, pc));
}

Frame loop_frame(const Advice& advice, const Traversal& traversal) {
  const Frame frame = user_frame(advice.profile.catalog, traversal.own_pc());
  const std::vector<Frame>& loops = traversal.evidence.loops;
  // A compiler gives no line to an instruction that it has made from several.
  return frame.line == 0 && !traversal.caller && !loops.empty() && loops[0].line != 0 ? loops[0]
                                                                                      : frame;
}

std::string loop_place(const Advice& advice, const Traversal& traversal) {
  const Catalog& catalog = advice.profile.catalog;
  return short_place(catalog, catalog.instructions[traversal.own_pc()].pc,
                     loop_frame(advice, traversal));
}

std::string site_place(const Advice& advice, const Site& site) {
  const Origin& origin = origin_of(advice, site);
  return origin.kind != RegionKind::heap && !origin.place.function.empty()
             ? origin.place.function
             : short_place(advice.profile.catalog, origin.pc, origin.place);
}

std::vector<std::string> field_names(const Site& site, std::span<const uint32_t> fields) {
  return mapped(fields, [&](uint32_t field) { return site.layout.fields[field].name; });
}

std::string_view instance_noun(const Traversal& traversal) {
  return traversal.link_fields.size() == 1 ? "list" : "structure";
}

std::string traversal_headline(const Advice& advice, const Traversal& traversal) {
  const std::string real = traversal.time_share ? fmt::format(", in a loop with {} of the CPU time",
                                                              whole_percent(*traversal.time_share))
                                                : "";
  return fmt::format("{} of memory stall time{}: {}.", whole_percent(traversal.stall_share), real,
                     traversal_name(advice, traversal));
}

std::string traversal_evidence(const Advice& advice, const Traversal& traversal) {
  const Evidence& evidence = traversal.evidence;
  if (evidence.shared_line) return sharing_sentence(advice, *evidence.shared_line);
  // Nodes and walks say little of a matrix.
  if (evidence.column_walk || evidence.reread || evidence.vector_bytes != 0) {
    return fmt::format(
        "Its data comes from {}. It uses {} of each cache line's {} bytes at a time.",
        site_name(advice, advice.sites[traversal.site]), roughly(traversal.bytes_used_per_line),
        kModelLineBytes);
  }
  return fmt::format(
      "{} {} {}", placement_evidence(advice, traversal), field_evidence(advice, traversal),
      advice.bursts.bursts > 0 ? order_in_bursts(traversal) : order_evidence(traversal));
}

std::string type_doubt(const Advice& advice, const Site& site) {
  if (!site.layout.name.empty()) return {};
  std::string_view basis = site.type_basis;
  if (basis.ends_with('.')) basis.remove_suffix(1);
  return fmt::format(
      "The type is unsure{}, so offsets stand for its fields. If the debug info has it, name it "
      "with --type {}=TYPE.",
      basis.empty() ? "" : fmt::format(" ({})", basis), shell_quote({site_place(advice, site)}));
}

std::string finding_advice(const Advice& advice, const Finding& finding) {
  return fmt::format("{}: this loop becomes about {} {}.", finding_action(advice, finding),
                     times(finding.loop_gain), finding.loop_gain < 1 ? "as fast" : "faster");
}

std::string range_text(const GainRange& range) {
  return times(range.low) + " to " + times(range.high);
}

std::string finding_prediction(const Finding& finding) {
  const std::string whole =
      finding.whole_run_gain
          ? fmt::format(
                "By its sampled CPU time, the whole run becomes {} as fast, most likely {}.",
                range_text(finding.range), times(*finding.whole_run_gain))
          : fmt::format(
                "The run's references become {} as fast, with {} {} stall time. Its real time was "
                "not "
                "sampled; unless it mostly computes, the whole run becomes {} as fast.",
                times(finding.run_gain), whole_percent(std::abs(finding.stall_removed)),
                finding.stall_removed < 0 ? "more" : "less", range_text(finding.range));
  return whole +
         (finding.tune_suffices ? " `refprof tune` can do this with no change to the source." : "");
}

std::string finding_inputs(const Advice& advice, const Finding& finding) {
  const size_t count = std::min(advice.inputs.size(), finding.run_gain_by_input.size());
  if (count < 2) return {};
  std::vector<std::string> gains;
  for (size_t input = 0; input < count; ++input) {
    const std::optional<double>& gain = finding.run_gain_by_input[input];
    gains.push_back(
        fmt::format("{} on {}", gain ? times(*gain) : "not called for", advice.inputs[input].name));
  }
  return fmt::format("It {} on all {} inputs: {}.",
                     finding.holds_on_all ? "holds" : "does not hold", count,
                     fmt::join(gains, ", "));
}

std::vector<SourceMark> source_marks(const Advice& advice, const Traversal& traversal) {
  const Catalog& catalog = advice.profile.catalog;
  const Instruction& instruction = catalog.instructions[traversal.pc];
  std::vector<SourceMark> marks{
      {"loop", catalog.instructions[traversal.own_pc()].pc, loop_frame(advice, traversal)}};
  if (!instruction.frames.empty() && instruction.frames.front() != marks.front().frame &&
      instruction.frames.front().line != 0) {
    marks.push_back({"library", instruction.pc, instruction.frames.front()});
  }
  const Origin& origin = origin_of(advice, advice.sites[traversal.site]);
  if (origin.kind == RegionKind::heap) marks.push_back({"allocation", origin.pc, origin.place});
  return marks;
}

std::vector<std::string> advice_notes(const Advice& advice) {
  std::vector<std::string> notes = replay_notes(advice.inputs);
  notes.insert(notes.end(), advice.notes.begin(), advice.notes.end());
  return notes;
}

std::string advice_verdict(const Advice& advice) {
  if (!advice.findings.empty()) return counted(advice.findings.size(), "finding") + ".";
  return advice.profile.references() > 0 &&
                 std::ranges::all_of(advice.inputs, &InputRun::is_flawless)
             ? "No change is worth making."
             : "What was recorded gives no finding.";
}

}  // namespace refprof
