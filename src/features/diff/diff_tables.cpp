// Turns the amounts of a difference into cells.
#include "features/diff/diff_tables.h"

#include <cmath>

#include "features/show/costs.h"
#include "features/show/text.h"

namespace refprof {

namespace {

/// Of the larger total.
constexpr double kLeastShownChange = 0.0005;

using Costs = std::array<Cost, 2>;

std::string relative_change(const Costs& costs, double Cost::*part) {
  const double before = costs[kOld].*part;
  const double after = costs[kNew].*part;
  if (std::round(before) == 0) return std::round(after) == 0 ? "" : "+" + short_count(after);
  if (after >= 10 * before) return times(after / before);
  const double change = percent(after - before, before);
  return std::abs(change) < 0.05 ? "0.0%" : fmt::format("{:+.1f}%", change);
}

std::string rounded(std::optional<double> value, const char* unit) {
  return value ? fmt::format("{:.0f}{}", *value, unit) : "-";
}

std::string from_to(const std::string& before, const std::string& after) {
  return before == after ? before : fmt::format("{} -> {}", before, after);
}

double Cost::*main_part(const Diff& diff) {
  return diff.difference.has_costs ? &Cost::stall_ns : &Cost::references;
}

std::string main_text(const Diff& diff, double amount) {
  return diff.difference.has_costs ? short_time(amount) : short_count(amount);
}

void add_change_row(DiffTable& table, const Diff& diff, const Costs& costs, std::string name) {
  double Cost::*const part = main_part(diff);
  const double change = table.changes.emplace_back(costs[kNew].*part - costs[kOld].*part);
  std::vector<std::string>& cells = table.rows.emplace_back(
      std::vector{(change >= 0.5 ? "+" : "") + main_text(diff, std::abs(change) < 0.5 ? 0 : change),
                  main_text(diff, costs[kOld].*part), main_text(diff, costs[kNew].*part)});
  if (diff.difference.has_costs) {
    for (const auto other : {&Cost::references, &Cost::l1_misses, &Cost::l3_misses})
      cells.push_back(relative_change(costs, other));
    cells.push_back(from_to(rounded(bytes_per_line(costs[kOld]), ""),
                            rounded(bytes_per_line(costs[kNew]), "")));
  }
  cells.push_back(
      from_to(rounded(hot_percent(costs[kOld]), "%"), rounded(hot_percent(costs[kNew]), "%")));
  cells.push_back(std::move(name));
}

std::string change_name(const Diff& diff, const RowChange& change, RowKind kind) {
  const auto& [before, after] = change.rows;
  const Catalog& old_catalog = diff.profiles[kOld].profile.catalog;
  if (!after) return before ? "gone: " + row_name(old_catalog, *before, kind) : "";
  const std::string name = row_name(diff.profiles[kNew].profile.catalog, *after, kind);
  if (!before) return "new: " + name;
  const auto type_of = [](const CostRow& it) { return it.field.substr(0, it.field.rfind("::")); };
  if (kind == RowKind::origin && !before->field.empty() && !after->field.empty() &&
      type_of(*before) != type_of(*after))
    return fmt::format("{}, now {}, was {}", name, type_of(*after), type_of(*before));
  const std::string& old_function = before->place.function;
  return old_function == after->place.function || old_function.empty()
             ? name
             : fmt::format("{}, was {}", name, old_function);
}

DiffTable change_table(const Diff& diff, RowKind kind, const std::string& noun, size_t top) {
  DiffTable table{.title = noun + "s"};
  if (diff.difference.has_costs) {
    table.rows = {{"Change", "Old stall", "New stall", "References", "L1 misses", "L3 misses",
                   "Bytes/line", "Repeats", noun}};
  } else {
    table.rows = {{"Change", "Old references", "New references", "Repeats", noun}};
  }
  table.alignments = std::string(table.rows.front().size() - 1, '>') + '<';
  double Cost::*const part = main_part(diff);
  const double least = kLeastShownChange * std::max(diff.difference.totals[kOld].*part,
                                                    diff.difference.totals[kNew].*part);
  Costs rest;
  size_t others = 0;
  for (const RowChange& change : diff.difference.by(kind)) {
    const Costs costs{change.cost(kOld), change.cost(kNew)};
    if (table.changes.size() < top && std::abs(costs[kNew].*part - costs[kOld].*part) >= least) {
      add_change_row(table, diff, costs, change_name(diff, change, kind));
      continue;
    }
    for (const Version version : {kOld, kNew}) rest[version].add(costs[version]);
    ++others;
  }
  if (table.changes.empty()) return {};
  if (others > 0) add_change_row(table, diff, rest, counted(others, "other"));
  return table;
}

}  // namespace

std::string diff_headline(const Diff& diff) {
  const double before = diff.difference.totals[kOld].*main_part(diff);
  const double after = diff.difference.totals[kNew].*main_part(diff);
  const char* subject = diff.difference.has_costs ? "Memory stall" : "References";
  const double change = percent(after - before, before);
  if (std::abs(change) < 0.05)
    return fmt::format("{} stayed at {}.", subject, main_text(diff, after));
  return fmt::format("{} {} by {:.1f}%, from {} to {}.", subject, change < 0 ? "fell" : "grew",
                     std::abs(change), main_text(diff, before), main_text(diff, after));
}

std::vector<std::string> diff_background(const Diff& diff) {
  std::vector<std::string> sentences;
  if (const auto& matched = diff.difference.matched_code) {
    sentences.push_back(
        fmt::format("The builds differ. Instructions that were matched one to one make {:.1f}% of "
                    "the old references and {:.1f}% of the new.",
                    (*matched)[kOld], (*matched)[kNew]));
  }
  if (diff.difference.has_costs)
    sentences.push_back(fmt::format("Stall is modelled, for {}.", machine_text()));
  return sentences;
}

DiffTable totals_table(const Diff& diff) {
  const Costs& totals = diff.difference.totals;
  DiffTable table{"Totals", "<>>>", {{"", "Old", "New", "Change"}}};
  const auto add = [&](const char* name, double Cost::*part, auto text_of) {
    table.rows.push_back({name, text_of(totals[kOld].*part), text_of(totals[kNew].*part),
                          relative_change(totals, part)});
  };
  const bool has_costs = diff.difference.has_costs;
  if (has_costs) add("Stall", &Cost::stall_ns, short_time);
  add("References", &Cost::references, short_count);
  if (has_costs) {
    add("L1 misses", &Cost::l1_misses, short_count);
    add("L2 misses", &Cost::l2_misses, short_count);
    add("L3 misses", &Cost::l3_misses, short_count);
    add("TLB misses", &Cost::tlb_misses, short_count);
    table.rows.push_back({"Bytes used of a missed line", rounded(bytes_per_line(totals[kOld]), ""),
                          rounded(bytes_per_line(totals[kNew]), ""), ""});
  }
  table.rows.push_back({"Repeats: references in hot streams",
                        rounded(hot_percent(totals[kOld]), "%"),
                        rounded(hot_percent(totals[kNew]), "%"), ""});
  return table;
}

std::vector<DiffTable> change_tables(const Diff& diff, size_t top) {
  std::vector<DiffTable> tables{change_table(diff, RowKind::loop, "Loop", top),
                                change_table(diff, RowKind::function, "Function", top),
                                change_table(diff, RowKind::origin, "Site", top),
                                change_table(diff, RowKind::field, "Field", top)};
  std::erase_if(tables, [](const DiffTable& it) { return it.rows.empty(); });
  return tables;
}

}  // namespace refprof
