// A profile's loops and what they cost, as a table, as JSON and for the page.
#pragma once

#include "analysis/costs/cost_rows.h"
#include "features/show/json.h"

namespace refprof {

/// The first `top` loops in a table, and a last row with which it adds up.
std::string loop_table(const Profile& profile, std::span<const LoopSummary> loops, size_t top);
/// A line for each of the loop's main sites, with its share and its fields.
std::vector<std::string> loop_data_lines(const Profile& profile, const LoopSummary& loop);

/// The keys `machine`, `cost` and `loops`.
Json loops_as_json(const Profile& profile, size_t top);
/// `alignments` and `headings`, and `rows` that each have `cells`, `data` and `signatures`.
Json loops_for_page(const Profile& profile);

}  // namespace refprof
