#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <vector>

namespace refprof {

/// Gives the DIEs of one module readable names with their scopes, and remembers them.
class DieNames {
 public:
  /// Empty if the DIE has no name. The text lives as long as this object.
  const std::string& name_of(Dwarf_Die die);
  /// Nothing at the top level of a unit.
  std::optional<Dwarf_Die> parent_of(Dwarf_Die die);

 private:
  std::string compose_name(Dwarf_Die die);
  std::string scope_prefix(Dwarf_Die declaration, bool is_call_operator);

  // The keys are the DIEs' places in memory, which unlike offsets are unique across files.
  absl::node_hash_map<const void*, std::string> names_;
  absl::flat_hash_map<const void*, std::vector<Dwarf_Die>> children_;
};

}  // namespace refprof
