// Names the code and data of one program or library. Offsets are ELF virtual addresses.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "program/symbols/frame.h"

namespace refprof {

/// A global or static variable.
struct Variable {
  /// Demangled, with its scope.
  std::string name;
  /// The ELF virtual address of its start.
  uint64_t offset = 0;
  uint64_t size_bytes = 0;
  bool operator==(const Variable&) const = default;
};

/// An object is for one thread at a time; separate objects share nothing.
class ModuleSymbols {
 public:
  /// Knows nothing if the file is gone, is not ELF, or its identity is no longer `identity`.
  /// Finds and decompresses the debug info, which can be slow.
  ModuleSymbols(const std::filesystem::path& path, const std::string& identity);
  ~ModuleSymbols();

  /// One chain for each offset, in the order given. One large call is faster than many small ones.
  std::vector<InlineChain> locate(std::span<const uint64_t> offsets);
  /// The variable that holds the offset.
  std::optional<Variable> variable_at(uint64_t offset);
  bool has_variable_in(uint64_t start, uint64_t end) const;
  /// Whether a part of the variable with these bounds has a name of its own.
  bool has_inner_variable(uint64_t start, uint64_t end) const;

  /// An estimate of the memory that the tables take, without the mapped files.
  size_t memory_bytes() const;

 private:
  struct Tables;
  std::unique_ptr<Tables> tables_;  // Null if nothing is known.
};

}  // namespace refprof
