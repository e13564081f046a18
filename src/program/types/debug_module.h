#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "program/symbols/language.h"
#include "program/types/function_code.h"

namespace refprof {

/// Tells apart the definitions of one name: it covers the size and the members' names.
size_t fingerprint_of(Die type);

/// Finds the functions, types and variables of one module. Each index is built on first use.
class DebugModule {
 public:
  /// By scoped name, with one DIE for each different definition.
  using Definitions = absl::flat_hash_map<std::string, std::vector<Die>>;

  DebugModule(ElfFile file, const std::filesystem::path& path) : info_(std::move(file), path) {}

  DebugInfo& info() { return info_; }
  /// For a unit that dwz has made of what other units share.
  std::optional<Language> language_of_importer(Die unit);

  /// The real function, never an inlined one.
  Die function_at(uint64_t offset);
  /// Null outside the functions that the debug info describes.
  const FunctionCode* code_at(uint64_t offset);

  /// Records and typedefs.
  const Definitions& definitions() { return contents().definitions; }
  /// The last variable that starts at or before the offset, and that start.
  std::pair<Die, uint64_t> variable_before(uint64_t offset);
  /// All that start there. Fortran routines may declare one place in different ways.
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

  DebugInfo info_;
  absl::flat_hash_map<const void*, RangeIndex<FunctionRange>> functions_of_unit_;
  absl::node_hash_map<const void*, FunctionCode> code_;
  std::optional<Contents> contents_;
  std::optional<absl::flat_hash_map<const void*, Language>> imported_languages_;
};

}  // namespace refprof
