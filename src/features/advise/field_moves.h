// Lays out a site's fields anew, for a reordering or a split.
#pragma once

#include "analysis/replay/replay.h"
#include "features/advise/advice.h"

namespace refprof {

/// `first_fields` go first, or are the hot part. The result's `site` is left for the caller to set.
FieldMove move_fields(const Site& site, FieldChange change, std::span<const uint32_t> first_fields);

/// The changes that could bring the hot fields closer together, beginning with `none`.
std::vector<FieldChange> field_changes(const Site& site, std::span<const uint32_t> hot_fields);

}  // namespace refprof
