// Hand-made advice for the tests of each format.
#pragma once

#include <string>

#include "base/bytes.h"
#include "features/advise/advice.h"
#include "support/ids.h"
#include "support/workspace.h"

namespace refprof {

/// What would end or change markup, a script, a quoted string or a CSV cell.
inline const std::string kAwkward = R"(<b>&amp;"',\</script><!--)";

/// Advice on a list walk and a hash chain. It writes the source file that it names.
/// The names of the file, the type, a field and a function end in `suffix`.
inline Advice book_advice(const Workspace& workspace, const std::string& suffix = "") {
  const std::string file = workspace.path("book" + suffix + ".cpp");
  std::filesystem::create_directories(std::filesystem::path(file).parent_path());
  write_file(file, "\tOrder* o = new Order();\r\n  for (; o; o = o->next) {" + suffix +
                       "\n  sum += o->price;\n  auto it = table.find(id);");
  const std::string scan = "scan" + suffix;
  const std::string price = "price" + suffix;
  const OriginId heap{0};
  const OriginId table{1};

  Advice advice{.run_ns = 2000, .stall_ns = 1000};
  advice.profile = {
      .runs = {{.command = {"./book", "64" + suffix}, .allocations = 640, .references = {10000}}},
      .catalog = {.modules = {{"/bin/book", "ab12"}},
                  .instructions = {{{0, 0x10}, {{scan, file, 2}}},
                                   {{0, 0x20}, {{scan, file, 3}}},
                                   {{0, 0x30},
                                    {{"std::_Hashtable::find", "/usr/include/hashtable.h", 70},
                                     {"lookup", file, 4}}},
                                   {{0, 0x40}, {}}},
                  .origins = {{RegionKind::heap, {0, 0x50}, {"add", file, 1}, 640, 128000},
                              {RegionKind::module, {0, 0x900}, {"table"}}}},
      .loads = 10000,
      .references_by_pc = {3200, 3200, 3000, 600},
      .signatures = {{pc_ids({0, 1, 0, 1}), 6000, 20, 1, {{heap, 6000}}},
                     {pc_ids({3, 2, 2, 2, 2}), 2500, 5, 1, {{heap, 2000}, {table, 500}}}},
      .signature_flow = {{0, 0, 1400}, {0, 1, 50}},
      .streams = {{1, 100, {{table}, {heap}, {heap}, {heap}, {heap}}}}};
  advice.profile.runs.front().sources = {{file, hash_bytes(read_file(file))}};
  advice.inputs = {{"a.trace", advice.profile.runs.front()}};
  advice.sites = {{.objects = 640,
                   .layout = {"Order" + suffix,
                              200,
                              {{"id", "long id", 0, 8},
                               {"client", "char client[112]", 8, 112},
                               {price, "double " + price, 120, 8},
                               {"hnext", "Order* hnext", 128, 8},
                               {"next", "Order* next", 192, 8}}},
                   .field_references = {0, 0, 3200, 3000, 3200},
                   .stall_share = 0.9}};
  advice.traversals = {{.kind = WalkKind::pointer_chain,
                        .link_fields = {4},
                        .hot_fields = {4, 2},
                        .signatures = {0},
                        .visits = 3200,
                        .walks = 320,
                        .nodes = 640,
                        .instances = 64,
                        .interleaving = 0.98,
                        .stability = 1,
                        .lines_per_visit = 2,
                        .bytes_used_per_line = 8,
                        .stall_share = 0.41}};
  advice.traversals.push_back(advice.traversals[0]);
  advice.traversals[1].pc = PcId{2};
  advice.traversals[1].link_fields = advice.traversals[1].hot_fields = {3};
  advice.traversals[1].interleaving = 0.1;
  advice.traversals[1].stall_share = 0.3;
  advice.uses = {{PcId{0}, heap, "Order::next", 3200, 400.4},
                 {PcId{1}, heap, "Order::" + price, 3200, 199.4},
                 {PcId{2}, heap, "Order::hnext", 3000, 300.4},
                 {PcId{3}, table, "", 600, 99.8}};
  advice.findings = {
      {0, {FieldChange::split, Placement::by_instance}, {4, 2}, 24, 15.2, 1.5, {}, 0.38},
      {1, {.huge_pages = true}, {3}, 200, 1.4, 1.3, {}, 0.2},
      {0, {.placement = Placement::by_instance}, {4, 2}, 200, 5.31, 1.2, {}, 0.1},
      {0, {.prefetch_distance = 8}, {4, 2}, 200, 3.9, 1.1, {}, 0.05}};
  advice.rejected = {{0, {FieldChange::reorder}, {4, 2}, 200, 0.75, 0.9, {}, -0.1}};
  return advice;
}

inline size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

}  // namespace refprof
