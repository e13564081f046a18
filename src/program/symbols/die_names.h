// Gives the DIEs of one module readable names with their scopes, and remembers them.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <string>
#include <vector>

#include "program/symbols/die.h"

namespace refprof {

class DieNames {
 public:
  /// Empty if the DIE has no name. The text lives as long as this object.
  const std::string& name_of(Die die);
  /// Empty for a DIE at the top level of a unit.
  Die parent_of(Die die);

 private:
  std::string compose_name(Die die);
  std::string scope_prefix(Die declaration, bool is_call_operator);

  // The keys are Die::id.
  absl::node_hash_map<const void*, std::string> names_;
  absl::flat_hash_map<const void*, std::vector<Die>> children_;
};

}  // namespace refprof
