// Puts costs and their rows into words and JSON, the same way in `report` and `diff`.
#pragma once

#include "analysis/costs/cost_rows.h"
#include "features/show/json.h"

namespace refprof {

/// "870", "12.3k", "1.20M".
std::string short_count(double count);
/// "870 ns", "12.3 ms".
std::string short_time(double ns);

/// The mean bytes that are used of a line that was missed; nothing if no such line was watched.
std::optional<double> bytes_per_line(const Cost& cost);
/// The percentage of its references in hot streams; nothing if it has none.
std::optional<double> hot_percent(const Cost& cost);

/// "scan  book.cpp:223", "heap: make  list.cpp:5", "Order::next".
std::string row_name(const Catalog& catalog, const CostRow& row, RowKind kind);
/// The keys that say which row it is.
Json row_identity(const Catalog& catalog, const CostRow& row, RowKind kind);
/// If the profile has no costs, all but `references` and `hot_percent` are null.
Json to_json(const Cost& cost, bool has_costs);

/// The standard machine's sizes.
std::string machine_text();
Json machine_json();

}  // namespace refprof
