// Where a run's sampled time and accesses fall, as text, as JSON and for the page.
#pragma once

#include "analysis/profile/profile.h"
#include "features/show/json.h"

namespace refprof {

bool has_enough_time_samples(const Profile& profile);

/// Empty if the samples show nothing. Each of these lists at most `top` rows of a table.
std::string shares_as_text(const Profile& profile, size_t top);
/// The keys `cpu_seconds`, `functions` and `library_calls`.
Json shares_as_json(const Profile& profile, size_t top);
/// The tables of the text, each with `alignments` and `rows`, of which the first has the headings.
Json shares_for_page(const Profile& profile);

}  // namespace refprof
