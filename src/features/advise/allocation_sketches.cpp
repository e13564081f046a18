// Sketches where data is to lie: in pools, in a copy, in another container, aligned or on huge
// pages.
#include "features/advise/sketch.h"

namespace refprof {

namespace {

std::string shared_from_pool(const Sketch& sketch, std::string_view pool,
                             std::string_view arguments) {
  return fmt::format("std::allocate_shared<{}>(std::pmr::polymorphic_allocator<>(&{}), {})",
                     sketch.type.substr(sketch.type.find(" of ") + 4), pool, arguments);
}

std::string pool_sketch(const Sketch& sketch) {
  const bool is_shared = sketch.finding.change.placement == Placement::by_site;
  const std::string owner = sketch.comment(
      is_shared ? "One for all the nodes."
                : fmt::format("A member of each {}'s owner.", instance_noun(sketch.traversal)));
  const std::string pool =
      is_shared ? "pool" : sketch.pick("owner->pool", "owner->pool", "owner.pool", "owner%pool");
  const std::string place = site_place(sketch.advice, sketch.site);
  const std::string& type = sketch.type;
  std::string cpp = fmt::format(
      "new ({0}.allocate(sizeof({1}), alignof({1}))) {1}(...);  // At {2}.", pool, type, place);
  if (sketch.site.layout.is_container_node()) {
    cpp = fmt::format("// Use the std::pmr form of the container that grows at {}, built with &{}.",
                      place, pool);
  } else if (sketch.site.layout.wraps_value()) {
    cpp = fmt::format("{};  // At {}.", shared_from_pool(sketch, pool, "..."), place);
  }
  const size_t held = type.find(" of ");
  return sketch.pick(
      fmt::format(
          "struct obstack pool;  {}\nnode = obstack_alloc(&{}, sizeof *node);  // At {}.\n"
          "// See <obstack.h>. Drop the nodes' calls of free, and free the pool at the end.",
          owner, pool, place),
      fmt::format("std::pmr::monotonic_buffer_resource pool;  {}\n{}", owner, cpp),
      fmt::format("pool: Vec<{0}>,  {1}\n{2}.push(node);  // At {3}, in place of a Box or Rc.\n"
                  "// Link the nodes by their indices: {2}.len() - 1.",
                  held == std::string::npos ? type : type.substr(held + 4), owner, pool, place),
      fmt::format("type({0}), pointer :: pool(:)  {1}\nused = used + 1\n"
                  "node => {2}(used)  ! At {3}, in place of allocate(node).",
                  type, owner, pool, place));
}

std::string copy_sketch(const Sketch& sketch) {
  const std::string when =
      sketch.comment(
          fmt::format("Once they are built, copy the nodes in the order in which {} visits them.",
                      loop_place(sketch.advice, sketch.traversal))) +
      '\n';
  if (sketch.site.layout.wraps_value() && !sketch.site.layout.is_container_node() &&
      sketch.is_in(SourceLanguage::cpp))
    return when + "std::pmr::monotonic_buffer_resource pool;\nnode = " +
           shared_from_pool(sketch, "pool", "*node") + ';';
  if (sketch.site.layout.wraps_value()) {
    const std::string where = sketch.pick("", "a new std::pmr container", "a Vec", "");
    return when + sketch.comment("Insert the elements in that order into " + where + '.');
  }
  const std::vector<uint32_t>& links = sketch.traversal.link_fields;
  const std::string next =
      links.size() == 1 ? "node->" + sketch.member(links[0]) : "next_visited(node)";
  const std::string c = fmt::format(
      "size_t count = 0;\nfor (node = head; node; node = {}) packed[count++] = *node;", next);
  return when +
         sketch.pick(
             c, c,
             "let packed: Vec<" + sketch.type + "> = visited.map(|node| node.clone()).collect();",
             "count = count + 1\npacked(count) = node  ! For each node in turn.") +
         '\n' + sketch.comment("Then turn every pointer or index to a node into that of its copy.");
}

/// "const char*, int" for "std::pair<const char* const, int>".
std::string key_and_value(const std::string& pair) {
  std::string text = pair.substr(pair.find('<') + 1);
  text.pop_back();
  size_t comma = 0;
  for (int depth = 0; comma < text.size() && (depth > 0 || text[comma] != ','); ++comma)
    depth += static_cast<int>(text[comma] == '<') - static_cast<int>(text[comma] == '>');
  constexpr std::string_view kAfter = " const";
  constexpr std::string_view kBefore = "const ";
  if (text.substr(0, comma).ends_with(kAfter))
    return text.erase(comma - kAfter.size(), kAfter.size());
  return text.substr(text.starts_with(kBefore) ? kBefore.size() : 0);
}

/// The places of the sites of all the finding's traversals.
std::string places_of_sites(const Sketch& sketch) {
  std::vector<std::string> places{site_place(sketch.advice, sketch.site)};
  for (const uint32_t index : sketch.finding.together) {
    const Site& site = sketch.advice.sites[sketch.advice.traversals[index].site];
    index_or_append(places, site_place(sketch.advice, site));
  }
  return in_prose(places);
}

}  // namespace

std::string sketch_placement(const Sketch& sketch) {
  return sketch.finding.change.placement == Placement::by_visit ? copy_sketch(sketch)
                                                                : pool_sketch(sketch);
}

std::string sketch_container(const Sketch& sketch) {
  const std::string& type = sketch.site.layout.name;
  const std::string container = type.substr(0, type.find(" node of "));
  const std::string held = type.substr(type.find(" of ") + 4);
  const bool is_map = container.ends_with("map");
  const std::string arguments = is_map ? key_and_value(held) : held;
  const std::string kind =
      std::string(sketch.site.repeats_keys ? "multi" : "") + (is_map ? "map" : "set");
  const std::string where =
      sketch.comment(fmt::format("In place of the {} that grows at {}:",
                                 sketch.site.repeats_keys ? "std::" + kind : container,
                                 site_place(sketch.advice, sketch.site))) +
      '\n';
  switch (*sketch.traversal.evidence.container) {
    case ContainerUse::tree_search:
      return where + fmt::format("std::unordered_{}<{}>  // Call reserve() if the size is known.",
                                 kind, arguments);
    case ContainerUse::hash_search:
    case ContainerUse::hash_walk:
      return where + fmt::format("absl::flat_hash_{0}<{1}>  // Or boost::unordered_flat_{0}.", kind,
                                 arguments);
    case ContainerUse::tree_walk:
      return where + fmt::format(
                         "std::vector<{}>  // Sort it once it is filled, and search it with "
                         "std::lower_bound.",
                         is_map ? "std::pair<" + arguments + '>' : held);
    case ContainerUse::list_walk:
      break;
  }
  return where +
         (sketch.is_in(SourceLanguage::rust)
              ? fmt::format("Vec<{}>  // Or VecDeque, if it changes at both ends.", held)
              : fmt::format("std::vector<{}>  // Or std::deque, if it changes at both ends.",
                            held));
}

std::string sketch_alignment(const Sketch& sketch) {
  const std::string where = sketch.comment(fmt::format(
                                "For {}: start the array on a line, and if it has rows, "
                                "round\nthose up to whole lines. Index it as row * pitch + column.",
                                places_of_sites(sketch))) +
                            '\n';
  const std::string type =
      sketch.site.is_array && !sketch.site.layout.name.empty() ? sketch.type : "T";
  const std::string pitch =
      fmt::format("size_t pitch = (columns * sizeof({0}) + 63) / 64 * 64 / sizeof({0});\n", type);
  return where +
         sketch.pick(
             pitch +
                 fmt::format("{0}* array = aligned_alloc(64, rows * pitch * sizeof({0}));", type),
             pitch + fmt::format("{0}* array = new (std::align_val_t{{64}}) {0}[rows * pitch];\n"
                                 "// A std::vector needs an allocator that does the same.",
                                 type),
             fmt::format(
                 "let per_line = 64 / std::mem::size_of::<{0}>();\n"
                 "let pitch = (columns + per_line - 1) / per_line * per_line;\n"
                 "let mut room = vec![{0}::default(); rows * pitch + per_line];\n"
                 "let start = room.as_ptr().align_offset(64);\nlet array = &mut room[start..];",
                 type),
             "per_line = 512 / storage_size(array)\npitch = (rows + per_line - 1) / per_line * "
             "per_line\n"
             "! Take the memory from C's aligned_alloc(64, bytes), and then:\n"
             "call c_f_pointer(memory, array, [pitch, columns])");
}

std::string sketch_huge_pages(const Sketch& sketch) {
  const std::string call = "madvise(start, bytes, MADV_HUGEPAGE);";
  std::string code =
      sketch.comment(fmt::format("For {}, before the first write, on a range aligned to 2 MiB:",
                                 places_of_sites(sketch))) +
      '\n' +
      sketch.pick(
          call, call, "unsafe { libc::madvise(start, bytes, libc::MADV_HUGEPAGE) };",
          "status = madvise(c_loc(start), bytes, 14)  ! C's function; 14 is MADV_HUGEPAGE.");
  if (sketch.origin.kind != RegionKind::heap) return code;
  return code + '\n' +
         sketch.comment("Or run with GLIBC_TUNABLES=glibc.malloc.hugetlb=1 (glibc 2.35 or later).");
}

}  // namespace refprof
