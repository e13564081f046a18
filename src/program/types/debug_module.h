// Finds the functions, types and variables of one module. Each index is built on first use.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <map>
#include <string>
#include <vector>

#include "program/symbols/language.h"
#include "program/types/function_code.h"

namespace refprof {

/// Tells apart the definitions of one name: a hash of the size and the members' names.
size_t fingerprint_of(Die type);

class DebugModule {
 public:
  /// By scoped name, with one DIE for each different definition.
  using Definitions = absl::flat_hash_map<std::string, std::vector<Die>>;

  DebugModule(ElfFile file, const std::filesystem::path& path) : info_(std::move(file), path) {}

  DebugInfo& info() { return info_; }
  /// dwz moves shared DIEs into units that name no language; this gives that of a unit using one.
  std::optional<Language> language_of_importer(Die unit);

  /// The real function that holds the offset, never an inlined one.
  Die function_at(uint64_t offset);
  /// Null outside the functions that the debug info describes.
  const FunctionCode* code_at(uint64_t offset);

  /// The records and typedefs that the module defines.
  const Definitions& definitions() { return contents().definitions; }
  /// The last variable that starts at or before the offset, and that start.
  std::pair<Die, uint64_t> variable_before(uint64_t offset);
  /// All variables that start at the offset. Fortran routines may declare one place in different
  /// ways.
  std::vector<Die> variables_at(uint64_t offset);

 private:
  struct FunctionRange {
    uint64_t start;
    uint64_t end;
    Die function;
  };
  struct Contents {
    Definitions definitions;
    std::multimap<uint64_t, Die, std::greater<>> variables;
  };
  class ContentsWalk;

  const Contents& contents();
  void add_imports_of(Die unit, std::optional<Language> language);

  DebugInfo info_;
  absl::flat_hash_map<const void*, RangeIndex<FunctionRange>> functions_of_unit_;
  absl::node_hash_map<const void*, FunctionCode> code_;
  std::optional<Contents> contents_;
  std::optional<absl::flat_hash_map<const void*, Language>> imported_languages_;
};

}  // namespace refprof
