// Lays out loops with the columns that the profile has figures for.
#include "features/report/loop_report.h"

#include "features/report/run_shares.h"
#include "features/show/costs.h"
#include "features/show/text.h"

namespace refprof {

namespace {

constexpr size_t kShownSites = 3;
constexpr size_t kShownFields = 5;
constexpr double kLeastShownSitePercent = 2;
constexpr size_t kLoopsOnPage = 200;

class LoopColumns {
 public:
  LoopColumns(const Profile& profile, std::span<const LoopSummary> loops)
      : has_costs_(profile.machine != 0), has_time_(has_enough_time_samples(profile)) {
    for (const LoopSummary& loop : loops) total_.add(loop.cost);
  }

  std::vector<std::string> headings() const {
    return chosen({"", "Stall", "Share", "CPU time", "References", "L1 misses", "L3 misses",
                   "Bytes/line", "Repeats", has_costs_ ? "Loop" : "Function"});
  }
  std::string alignments() const { return std::string(headings().size() - 1, '>') + '<'; }
  std::vector<std::string> cells(std::string number, const Cost& cost,
                                 std::optional<double> time_share, std::string name) const {
    const std::optional<double> bytes = bytes_per_line(cost);
    const std::optional<double> hot = hot_percent(cost);
    return chosen({std::move(number), short_time(cost.stall_ns),
                   percent_text(percent(cost.stall_ns, total_.stall_ns)),
                   time_share ? percent_text(100 * *time_share) : "", short_count(cost.references),
                   short_count(cost.l1_misses), short_count(cost.l3_misses),
                   bytes ? fmt::format("{:.0f}", *bytes) : "",
                   hot ? fmt::format("{:.0f}%", *hot) : "", std::move(name)});
  }
  std::vector<std::string> cells(const Catalog& catalog, const LoopSummary& loop,
                                 size_t index) const {
    return cells(std::to_string(index + 1), loop.cost, loop.time_share,
                 row_name(catalog, loop, has_costs_ ? RowKind::loop : RowKind::function));
  }

 private:
  std::vector<std::string> chosen(std::array<std::string, 10> all) const {
    const std::array is_shown{true,       has_costs_, has_costs_, has_time_, true,
                              has_costs_, has_costs_, has_costs_, true,      true};
    std::vector<std::string> cells;
    for (size_t column = 0; column < all.size(); ++column) {
      if (is_shown[column]) cells.push_back(std::move(all[column]));
    }
    return cells;
  }

  bool has_costs_;
  bool has_time_;
  Cost total_;
};

/// "Order::live, next, price": a type is named once.
std::string field_list(std::span<const CostRow> fields) {
  std::vector<std::string> names;
  std::string last_type;
  for (const CostRow& it : fields) {
    if (it.field.empty()) continue;
    if (names.size() == kShownFields) return fmt::format("{}, ...", fmt::join(names, ", "));
    const std::string type = it.field.substr(0, it.field.rfind("::") + 2);
    const bool repeats = it.field.find("::") != std::string::npos && type == last_type;
    names.push_back(repeats ? it.field.substr(type.size()) : it.field);
    last_type = type;
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

std::string loop_table(const Profile& profile, std::span<const LoopSummary> loops, size_t top) {
  const LoopColumns columns(profile, loops);
  Table table(columns.alignments(), columns.headings());
  Cost rest;
  for (size_t index = 0; index < loops.size(); ++index) {
    index < top ? table.add(columns.cells(profile.catalog, loops[index], index))
                : rest.add(loops[index].cost);
  }
  if (top < loops.size())
    table.add(columns.cells("", rest, {}, counted(loops.size() - top, "other")));
  return table.text();
}

std::vector<std::string> loop_data_lines(const Profile& profile, const LoopSummary& loop) {
  double Cost::*const part = loop.cost.stall_ns > 0 ? &Cost::stall_ns : &Cost::references;
  std::vector<std::string> lines;
  for (const auto& [site, fields] : top_of(loop.data, kShownSites)) {
    const double share = percent(site.cost.*part, loop.cost.*part);
    if (site.origin == kUnknownOrigin || share < kLeastShownSitePercent) continue;
    const std::string names = field_list(fields);
    lines.push_back(fmt::format("{:3.0f}% {}{}", share,
                                row_name(profile.catalog, site, RowKind::origin),
                                names.empty() ? "" : "  (" + names + ")"));
  }
  return lines;
}

Json loops_as_json(const Profile& profile, size_t top) {
  const Catalog& catalog = profile.catalog;
  if (catalog.has_plain_events())
    return {{"machine", nullptr}, {"cost", nullptr}, {"loops", Json::array()}};
  const bool has_costs = profile.machine != 0;
  const bool has_time = profile.sampled_cpu_ns() > 0;
  const auto row = [&](const CostRow& it, RowKind kind) {
    return with(row_identity(catalog, it, kind), to_json(it.cost, has_costs));
  };
  const auto site = [&](const auto& it) {
    return with(row(it.first, RowKind::origin),
                {{"fields", json_list(it.second, [&](const CostRow& field) {
                    return row(field, RowKind::field);
                  })}});
  };
  const std::vector<LoopSummary> loops = loop_summaries(profile);
  return {{"machine", has_costs ? machine_json() : Json()},
          {"cost", to_json(total_of(use_costs_of(profile)), has_costs)},
          {"loops", json_list(top_of(loops, top), [&](LoopSummary it) {
             std::erase_if(it.signatures, [&](uint32_t index) { return index >= top; });
             return with(row(it, RowKind::loop),
                         {{"time_share", has_time ? Json(it.time_share) : Json()},
                          {"sites", has_costs ? json_list(it.data, site) : Json::array()},
                          {"signatures", it.signatures}});
           })}};
}

Json loops_for_page(const Profile& profile) {
  if (profile.machine == 0) return {};
  const std::vector<LoopSummary> loops = loop_summaries(profile);
  const LoopColumns columns(profile, loops);
  return {{"alignments", columns.alignments()},
          {"headings", columns.headings()},
          {"machine", machine_text()},
          {"stall", short_time(total_of(profile.costs).stall_ns)},
          {"rows", json_list(top_of(loops, kLoopsOnPage), [&](const LoopSummary& it) {
             return Json{{"cells", columns.cells(profile.catalog, it, &it - loops.data())},
                         {"data", loop_data_lines(profile, it)},
                         {"signatures", it.signatures}};
           })}};
}

}  // namespace refprof
