// A process's mappings at one moment.
#pragma once

#include <string>
#include <vector>

#include "input/supervisor/tracee.h"

namespace refprof::native {

struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  uint64_t inode = 0;
  bool is_readable = false;
  bool is_writable = false;
  bool is_executable = false;
  bool is_shared = false;
  /// A file's path, a name such as "[stack]", or nothing.
  std::string name;
  bool operator==(const Mapping&) const = default;
};

class MemoryMap {
 public:
  MemoryMap() = default;
  explicit MemoryMap(Tracee thread);

  /// In the order of addresses.
  const std::vector<Mapping>& all() const { return mappings_; }
  /// Null if there is none.
  const Mapping* at(uint64_t address) const;
  const Mapping* named(std::string_view name) const;
  /// The free place nearest to a module where no heap or stack will soon grow; 0 if all are too far
  /// for a 32-bit jump.
  uint64_t room_near(uint64_t start, uint64_t end, uint64_t size_bytes) const;

 private:
  std::vector<Mapping> mappings_;
};

/// The address of a `syscall` instruction in the process.
uint64_t find_system_call(const MemoryMap& map, const ProcessMemory& memory);

}  // namespace refprof::native
