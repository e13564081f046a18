// Writes the few lines of C or C++ that show how to make a finding's change.
#include <algorithm>
#include <set>

#include "features/advise/advice_words.h"
#include "features/show/places.h"

namespace refprof {

namespace {

constexpr size_t kSketchedColdFields = 3;
constexpr size_t kSketchedPrefetches = 6;
/// Only fields within one aligned block of this size are sure to share a cache line.
constexpr uint64_t kMallocAlignment = 16;

class Sketcher {
 public:
  Sketcher(const Advice& advice, const Finding& finding)
      : advice_(advice),
        finding_(finding),
        traversal_(advice.traversals[finding.traversal]),
        site_(advice.sites[traversal_.site]),
        origin_(advice.profile.catalog.origins[site_.origin]),
        type_(site_.layout.name.empty() ? "Node" : site_.layout.name) {}

  std::vector<std::string> parts() const {
    const Change& change = finding_.change;
    std::vector<std::string> parts;
    if (change.placement == Placement::by_visit) {
      parts.push_back(copy_in_visit_order());
    } else if (change.placement != Placement::unchanged) {
      parts.push_back(pool());
    }
    if (change.fields == FieldChange::split) parts.push_back(split());
    if (change.fields == FieldChange::reorder) parts.push_back(reorder());
    if (change.prefetch_distance > 0) {
      parts.push_back(traversal_.kind == WalkKind::pointer_chain ? jump_pointers() : look_ahead());
    }
    if (change.huge_pages) parts.push_back(huge_pages());
    if (site_.layout.name.empty() && !parts.empty() && change != Change{.huge_pages = true}) {
      parts.insert(parts.begin(), "// Node and at_OFFSET stand for your type and its fields.");
    }
    return parts;
  }

 private:
  bool is_container_node() const { return type_.starts_with("std::") && !site_.is_array; }

  std::string member(uint32_t index) const {
    const Field& field = site_.layout.fields[index];
    return field.declaration.empty() ? fmt::format("at_{:#x}", field.offset)
                                     : field.name.substr(0, field.name.find('|'));
  }

  std::string declarations(std::span<const uint32_t> indices) const {
    std::string text;
    for (const uint32_t index : indices) {
      const Field& field = site_.layout.fields[index];
      if (!site_.layout.can_move(field)) continue;
      text += field.declaration.empty()
                  ? fmt::format("  char {}[{}];\n", member(index), field.size_bytes)
                  : fmt::format("  {};\n", field.declaration);
    }
    return text;
  }

  std::string cold_declarations() const {
    if (site_.layout.name.empty()) return "  // Every other field.\n";
    std::vector<uint32_t> cold;
    for (uint32_t index = 0; index < site_.layout.fields.size(); ++index) {
      if (std::ranges::count(finding_.fields, index) == 0) cold.push_back(index);
    }
    if (cold.size() <= kSketchedColdFields + 1) return declarations(cold);
    return fmt::format("{}  // And the other {} fields.\n",
                       declarations(std::span(cold).first(kSketchedColdFields)),
                       cold.size() - kSketchedColdFields);
  }

  /// Whether the node is a library's, so that the user can change only the element that it holds.
  bool wraps_element() const {
    return is_container_node() || std::ranges::any_of(site_.layout.fields, &Field::is_fixed);
  }
  std::string struct_name() const { return wraps_element() ? "Element" : type_; }
  std::string struct_preface() const {
    return wraps_element() ? "// Element is the type that the container holds.\n" : "";
  }

  std::string pool() const {
    const bool shared = finding_.change.placement == Placement::by_site;
    const std::string owner =
        shared ? "One for all the nodes."
               : fmt::format("A member of each {}'s owner.", instance_noun(traversal_));
    const std::string_view pool = shared ? "pool" : "owner->pool";
    const std::string place = site_place(advice_, site_);
    if (origin_.place.file.ends_with(".c")) {
      return fmt::format(
          "struct obstack pool;  // {}\n"
          "node = obstack_alloc(&{}, sizeof *node);  // At {}.",
          owner, pool, place);
    }
    const std::string resource = "std::pmr::monotonic_buffer_resource pool;  // " + owner;
    if (is_container_node()) {
      return fmt::format(
          "{}\n// Use the std::pmr form of the container that grows at {}, built with &{}.",
          resource, place, pool);
    }
    return fmt::format("{0}\nnew ({1}.allocate(sizeof({2}), alignof({2}))) {2}(...);  // At {3}.",
                       resource, pool, type_, place);
  }

  std::string loop_over_nodes() const {
    if (traversal_.link_fields.size() != 1) return fmt::format("for ({}* node : visited)", type_);
    return fmt::format("for ({}* node = head; node; node = node->{})", type_,
                       member(traversal_.link_fields.front()));
  }

  std::string copy_in_visit_order() const {
    const std::string when =
        fmt::format("// Once they are built, copy the nodes in the order in which {} visits them.",
                    loop_place(advice_, traversal_));
    if (is_container_node()) {
      return when + "\n// Insert the elements in that order into a new std::pmr container.";
    }
    return fmt::format(
        "{}\n"
        "size_t count = 0;\n"
        "{} packed[count++] = *node;\n"
        "// Then turn every pointer or index to a node into that of its copy.",
        when, loop_over_nodes());
  }

  std::string split() const {
    const std::string hot =
        fmt::format("{}struct {} {{  // {} bytes, from {}.\n{}", struct_preface(), struct_name(),
                    finding_.node_bytes, site_.layout.size_bytes, declarations(finding_.fields));
    return fmt::format("{}{}}};\nstruct Cold {{{}\n{}}};", hot,
                       site_.is_array ? "" : "  Cold* cold;\n",
                       site_.is_array ? "  // In a second array, with the same indices." : "",
                       cold_declarations());
  }

  std::string reorder() const {
    return fmt::format("{}struct {} {{\n{}  // The other fields follow.\n}};", struct_preface(),
                       struct_name(), declarations(finding_.fields));
  }

  /// Lines that prefetch the hot fields, or else `address`. `node` ends in "->" or ".".
  std::string prefetches(const std::string& node, const std::string& address) const {
    std::string text;
    if (finding_.change.fields == FieldChange::none) {
      std::set<uint64_t> blocks;
      for (const uint32_t index : traversal_.hot_fields) {
        if (blocks.size() < kSketchedPrefetches &&
            blocks.insert(site_.layout.fields[index].offset / kMallocAlignment).second) {
          text += fmt::format("\n__builtin_prefetch(&{}{});", node, member(index));
        }
      }
    }
    return text.empty() ? fmt::format("\n__builtin_prefetch({});", address) : text;
  }

  std::string jump_pointers() const {
    return fmt::format(
        "{0}* jump;  // A new field: the node that is visited {1} steps later, or this one.\n"
        "// Set it after building, and again when the order changes. In the loop at {2}:{3}",
        type_, finding_.change.prefetch_distance, loop_place(advice_, traversal_),
        prefetches("node->jump->", "node->jump"));
  }

  std::string look_ahead() const {
    const uint32_t distance = finding_.change.prefetch_distance;
    const std::string where = fmt::format("// In the loop at {}, while {} more steps remain:",
                                          loop_place(advice_, traversal_), distance);
    if (!site_.is_array) {
      const std::string node = fmt::format("nodes[i + {}]", distance);
      return where + prefetches(node + "->", node);
    }
    const std::string element = traversal_.kind == WalkKind::stride
                                    ? fmt::format("array[i + {} * step]", distance)
                                    : fmt::format("array[index[i + {}]]", distance);
    return where + prefetches(element + ".", "&" + element);
  }

  std::string huge_pages() const {
    std::string advise = "madvise(start, bytes, MADV_HUGEPAGE);  // On memory aligned to 2 MiB.";
    if (origin_.kind != RegionKind::heap) return advise;
    return "// Run with GLIBC_TUNABLES=glibc.malloc.hugetlb=1 (glibc 2.35 or later), or:\n" +
           advise;
  }

  const Advice& advice_;
  const Finding& finding_;
  const Traversal& traversal_;
  const Site& site_;
  const Origin& origin_;
  std::string type_;
};

}  // namespace

std::vector<std::string> sketch_parts(const Advice& advice, const Finding& finding) {
  return Sketcher(advice, finding).parts();
}

std::string sketch_text(const Advice& advice, const Finding& finding) {
  return fmt::format("{}", fmt::join(sketch_parts(advice, finding), "\n\n"));
}

}  // namespace refprof
