#pragma once

// The page that `report` and `advise` share. Its data is described in pages/profile.js.

#include <string>

#include "features/show/json.h"
#include "features/show/source_text.h"

namespace refprof {

/// `advice` is null for a plain profile.
std::string profile_page(const Profile& profile, size_t top, Json advice, SourceText& source);

/// `name`, `place`, `path` and `source`, each empty if unknown.
Json code_for_page(const Catalog& catalog, const Pc& pc, const Frame& frame, SourceText& source);

}  // namespace refprof
