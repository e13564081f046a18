// Says what a finding changes, what in the run calls for that, and what the user has to check.
#include <absl/strings/ascii.h>

#include "features/advise/advice_words.h"
#include "features/show/places.h"

namespace refprof {

namespace {

/// "Counter::hits of element 3", or nothing for all of a scalar.
std::string shared_bytes_name(const Advice& advice, const SharedLine::Side& side) {
  const Site& site = advice.sites[side.site];
  const TypeLayout& layout = site.layout;
  const std::optional<uint32_t> field = field_at(site, side.offset);
  std::string name;
  if (field && !layout.name.empty()) {
    const Field& own = layout.fields[*field];
    name = layout.name + "::" + own.name;
    if (own.size_bytes > 8)
      name += fmt::format(" (at its byte {})", side.offset % layout.size_bytes - own.offset);
  } else if (layout.name.empty() && !site.is_array) {
    name = fmt::format("byte {}", side.offset);
  }
  if (site.is_array)
    name +=
        fmt::format("{}element {}", name.empty() ? "" : " of ", side.offset / layout.size_bytes);
  return name;
}

std::string column_walk_sentence(const ColumnWalk& walk) {
  return fmt::format(
      "The inner loop moves to another cache line in each of its {} turns, and an outer loop then "
      "repeats that {} further on. {}",
      grouped(walk.rows), counted(std::abs(walk.column_step), "byte"),
      walk.is_dense_across
          ? "With that loop innermost, every array would be walked densely."
          : "Another array goes the other way, so no order of the loops suits both.");
}

std::string container_sentence(ContainerUse use, const Traversal& traversal) {
  if (use == ContainerUse::tree_search)
    return fmt::format("Each look-up goes down through about {:.0f} nodes of the tree.",
                       traversal.length());
  if (use == ContainerUse::hash_search)
    return "Each look-up goes from a bucket to nodes that lie apart.";
  return "The container is walked from node to node, again and again.";
}

std::string_view container_action(ContainerUse use) {
  return std::array{"use a hash table in place of the tree", "use a flat hash table",
                    "use a sorted array in place of the tree", "use a flat hash table",
                    "use an array in place of the list"}[static_cast<size_t>(use)];
}

std::string_view container_check(ContainerUse use) {
  if (use == ContainerUse::tree_search)
    return "the keys can be hashed, and that nothing needs their order, as a loop over them or "
           "lower_bound does";
  if (use == ContainerUse::hash_search || use == ContainerUse::hash_walk)
    return "no pointer or reference to an element is kept while the table grows";
  return "elements are seldom inserted or removed in the middle, and no pointer or iterator to one "
         "is kept while it grows";
}

std::string remedy_action(const Finding& finding, const Traversal& traversal, const Site& site) {
  switch (finding.change.remedy) {
    case Remedy::interchange:
      return "interchange the loops";
    case Remedy::tile:
      return traversal.evidence.column_walk
                 ? fmt::format("tile the loops, {0} by {0}", finding.tile_size)
                 : fmt::format(
                       "tile the loops, {} at a time",
                       counted(finding.tile_size,
                               traversal.evidence.reread->goes_by_rows() ? "row" : "element"));
    case Remedy::pack:
      return fmt::format("pack {} from {} into {} bytes", site.layout.name, site.layout.size_bytes,
                         finding.node_bytes);
    case Remedy::pad:
      return "pad each thread's data to a cache line, to end the false sharing";
    case Remedy::align:
      return "align the arrays and their rows to cache lines";
    default:
      return std::string(container_action(*traversal.evidence.container));
  }
}

}  // namespace

std::optional<uint32_t> field_at(const Site& site, uint64_t offset) {
  offset %= site.layout.size_bytes;
  const std::vector<Field>& fields = site.layout.fields;
  const auto field = std::ranges::find_if(
      fields, [&](const Field& it) { return offset - it.offset < it.size_bytes; });
  return field == fields.end() ? std::nullopt : std::optional<uint32_t>(field - fields.begin());
}

std::string sharing_sentence(const Advice& advice, const SharedLine& line) {
  const auto deed = [&](const SharedLine::Side& side) {
    std::string bytes = shared_bytes_name(advice, side);
    const std::string site = site_name(advice, advice.sites[side.site]);
    const bool is_first = &side == line.sides.data();
    if (bytes.empty()) {
      bytes = site;
    } else if (is_first || side.site != line.sides[0].site) {
      bytes += " (in " + site + ')';
    } else if (!line.is_one_block) {
      bytes += " (in another block from there)";
    }
    return fmt::format("{}, thread {} {} {}", place_of(advice, side.pc), side.thread,
                       side.is_store ? "writes" : "reads", bytes);
  };
  return fmt::format(
      "At {}. Meanwhile at {}. {}", deed(line.sides[0]), deed(line.sides[1]),
      line.is_false
          ? "These are different bytes of one cache line: that is false sharing."
          : "They use the same bytes: that is true sharing, which padding does not help. Let "
            "each thread work on a copy of its own, and combine the copies less often.");
}

std::string finding_action(const Advice& advice, const Finding& finding) {
  const Traversal& traversal = advice.traversals[finding.traversal];
  const Change& change = finding.change;
  std::vector<std::string> steps;
  if (change.remedy != Remedy::none)
    steps.push_back(remedy_action(finding, traversal, advice.sites[traversal.site]));
  if (change.placement == Placement::by_instance) {
    steps.push_back(fmt::format("give each {} its own pool", instance_noun(traversal)));
  }
  if (change.placement == Placement::by_site) steps.emplace_back("put all the nodes in one pool");
  if (change.placement == Placement::by_visit) steps.emplace_back("copy the nodes in visit order");
  if (change.fields == FieldChange::split) steps.emplace_back("split off the cold fields");
  if (change.fields == FieldChange::reorder) steps.emplace_back("move the hot fields together");
  if (change.prefetch_distance > 0) {
    steps.push_back(fmt::format(
        "prefetch {} ahead{}",
        counted(change.prefetch_distance, traversal.evidence.key_load ? "step" : "node"),
        traversal.kind == WalkKind::pointer_chain ? " through jump pointers" : ""));
  }
  if (change.huge_pages) steps.emplace_back("use huge pages");
  std::string text = steps.empty() ? "change nothing" : in_prose(steps);
  text[0] = absl::ascii_toupper(text[0]);
  return text;
}

std::string finding_reason(const Advice& advice, const Finding& finding) {
  const Traversal& traversal = advice.traversals[finding.traversal];
  const Evidence& evidence = traversal.evidence;
  const Change& change = finding.change;
  const TypeLayout& layout = advice.sites[traversal.site].layout;
  if (change.remedy == Remedy::interchange || change.remedy == Remedy::tile) {
    if (evidence.column_walk) return column_walk_sentence(*evidence.column_walk);
    return fmt::format(
        "The loop reads about {} again for each element that {} takes, and by then the cache has "
        "lost it.",
        byte_size(evidence.reread->array_bytes), place_of(advice, evidence.reread->partner));
  }
  if (change.remedy == Remedy::pack) {
    return fmt::format(
        "The order of its fields adds {} of padding. Narrower types or bit-fields would save more.",
        counted(layout.size_bytes - finding.node_bytes, "byte"));
  }
  if (change.remedy == Remedy::align) {
    return fmt::format(
        "{:.0f}% of its accesses are {}-byte vectors that cross into a second cache line.",
        100 * evidence.split_share, evidence.vector_bytes);
  }
  if (change.remedy == Remedy::container) return container_sentence(*evidence.container, traversal);
  if (change.prefetch_distance != 0 && evidence.key_load) {
    return fmt::format(
        "Its addresses are computed from what {} reads in order, so they are known early.",
        place_of(advice, *evidence.key_load));
  }
  if (change.placement == Placement::by_visit)
    return "The order was learnt from the first half of the visits, and timed on the second.";
  return {};
}

std::string finding_check(const Advice& advice, const Finding& finding) {
  std::string_view check;
  if (finding.change.remedy == Remedy::interchange || finding.change.remedy == Remedy::tile) {
    check =
        "the new order is legal, which a trace cannot prove: no turn may need what another writes "
        "that "
        "would then come later, the arrays must not overlap, and floating-point sums may round "
        "differently";
  } else if (finding.change.remedy == Remedy::pack) {
    check = "no file, protocol or initialiser depends on the order of the fields";
  } else if (finding.change.remedy == Remedy::container) {
    check = container_check(*advice.traversals[finding.traversal].evidence.container);
  } else if (finding.change.huge_pages && !advice.knows_page_sizes) {
    check = "the data is not on huge pages already, which this recording does not show";
  }
  return check.empty() ? "" : fmt::format("Check that {}.", check);
}

}  // namespace refprof
