// The HTML page of a profile, to which another feature can add findings.
#pragma once

#include "features/show/json.h"
#include "features/show/source_text.h"

namespace refprof {

/// What another feature adds to the page. The script runs after profile.js and may use its
/// functions. It finds this data as `data.addition`, and fills the section `findings`.
struct PageAddition {
  Json data;
  std::string_view style;
  std::string_view script;
};

/// Lists at most `top` signatures. The page shows `notes`, followed by those of `source`.
std::string profile_page(const Profile& profile, size_t top, const std::vector<std::string>& notes,
                         SourceText& source, const PageAddition& addition = {});

/// A place in the code for `codeName` in profile.js: `name`, `place`, `path` and `source`.
Json code_for_page(const Catalog& catalog, const Pc& pc, const Frame& frame, SourceText& source);

}  // namespace refprof
