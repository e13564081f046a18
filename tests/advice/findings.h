// Picks a finding out of advice in JSON.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace refprof {

/// The best one, or null if there is none.
inline nlohmann::json finding_of_kind(const nlohmann::json& advice, const std::string& kind) {
  for (const nlohmann::json& finding : advice.at("findings")) {
    if (finding.at("kind") == kind) return finding;
  }
  return {};
}

}  // namespace refprof
