// Rounds amounts to three digits, and names a row by as much of its place as is known.
#include "features/show/costs.h"

#include <cmath>

#include "analysis/machine/standard_core.h"
#include "features/show/places.h"
#include "program/objects/user_frame.h"

namespace refprof {

namespace {

std::string in_thousands(double amount, const std::array<const char*, 4>& units) {
  size_t unit = 0;
  for (; std::abs(amount) >= 999.5 && unit + 1 < units.size(); ++unit) amount /= 1000;
  const double size = std::abs(amount);
  return fmt::format("{:.{}f}{}", amount,
                     unit == 0 || size >= 99.95 ? 0
                     : size >= 9.995            ? 1
                                                : 2,
                     units[unit]);
}

/// Where the row's loop or function starts, if that is known.
Pc start_of(const Catalog& catalog, const CostRow& row) {
  const Instruction& it = catalog.instructions[row.pc];
  const uint64_t start = row.is_loop ? it.loop.head : it.mark.function_start;
  return {it.pc.module, start != 0 ? start : it.pc.offset};
}

std::string code_name(const Catalog& catalog, const CostRow& row, RowKind kind) {
  const Pc start = start_of(catalog, row);
  std::string name = describe(catalog, start, row.place);
  if (row.place.function.empty() && !row.is_loop &&
      catalog.instructions[row.pc].mark.function_start == 0) {
    const std::string module = catalog.modules[start.module].file_name();
    name = module.empty() ? "code outside any file" : "unnamed code in " + module;
  } else if (kind == RowKind::loop && !row.is_loop &&
             !is_runtime_library(catalog.modules[start.module])) {
    name += " (in no loop)";
  }
  if (!row.caller) return name;
  return fmt::format(
      "{}, called from {}", name,
      short_place(catalog, catalog.instructions[*row.caller].pc, user_frame(catalog, *row.caller)));
}

uint64_t cache_bytes(size_t level) {
  return uint64_t{StandardCore::kCacheLines[level]} * StandardCore::kLineBytes;
}

}  // namespace

std::string short_count(double count) { return in_thousands(count, {"", "k", "M", "G"}); }
std::string short_time(double ns) { return in_thousands(ns, {" ns", " us", " ms", " s"}); }

std::optional<double> bytes_per_line(const Cost& cost) {
  return cost.watched_misses > 0 ? std::optional(cost.used_bytes / cost.watched_misses)
                                 : std::nullopt;
}

std::optional<double> hot_percent(const Cost& cost) {
  return cost.references > 0 ? std::optional(percent(cost.hot_references, cost.references))
                             : std::nullopt;
}

std::string row_name(const Catalog& catalog, const CostRow& row, RowKind kind) {
  if (kind == RowKind::field) return row.field.empty() ? "data of unknown type" : row.field;
  if (kind != RowKind::origin) return code_name(catalog, row, kind);
  return row.origin == kUnknownOrigin ? "data that was not sampled"
                                      : describe(catalog, catalog.origins[row.origin]);
}

Json row_identity(const Catalog& catalog, const CostRow& row, RowKind kind) {
  if (kind == RowKind::field) return {{"field", text_or_null(row.field)}};
  if (kind == RowKind::origin) {
    return row.origin == kUnknownOrigin ? with({{"kind", nullptr}}, to_json(Frame()))
                                        : to_json(catalog, catalog.origins[row.origin]);
  }
  const Pc start = start_of(catalog, row);
  Json json =
      with(to_json(row.place), {{"module", text_or_null(catalog.modules[start.module].path)},
                                {"offset", hex(start.offset)}});
  if (kind == RowKind::loop) json["is_loop"] = row.is_loop;
  json["called_from"] = row.caller ? to_json(user_frame(catalog, *row.caller)) : Json();
  return json;
}

Json to_json(const Cost& cost, bool has_costs) {
  const auto known = [&](double value) { return has_costs ? amount(value) : Json(); };
  return {{"stall", known(cost.stall_ns)},
          {"references", amount(cost.references)},
          {"misses", known(cost.l1_misses)},
          {"l2_misses", known(cost.l2_misses)},
          {"l3_misses", known(cost.l3_misses)},
          {"tlb_misses", known(cost.tlb_misses)},
          {"bytes_per_line", value_or_null(bytes_per_line(cost))},
          {"hot_percent", value_or_null(hot_percent(cost))}};
}

std::string machine_text() {
  return fmt::format("caches of {}, {} and {} for each thread, and a TLB of {} pages",
                     byte_size(cache_bytes(0)), byte_size(cache_bytes(1)),
                     byte_size(cache_bytes(2)), grouped(uint64_t{StandardCore::kTlbPages}));
}

Json machine_json() {
  return {{"cache_bytes", {cache_bytes(0), cache_bytes(1), cache_bytes(2)}},
          {"line_bytes", StandardCore::kLineBytes},
          {"tlb_pages", StandardCore::kTlbPages}};
}

}  // namespace refprof
