// What the copy asks of the program whose code it copies.
#pragma once

#include <span>
#include <string_view>

#include "abi/agent_calls.h"

namespace refprof::native {

struct CodeBytes {
  /// As the program has them without detours. Empty if the address cannot be run.
  std::string_view bytes;
  /// The mapping that holds them.
  uint64_t start = 0;
  uint64_t end = 0;
  /// The code may change with no system call, so its copy must check it each time.
  bool is_changeable = false;
  /// The kernel supplies it, and its accesses are not the program's.
  bool is_kernels = false;
};

class ProgramCode {
 public:
  virtual ~ProgramCode() = default;
  /// At least a whole instruction, if there is one. The bytes are valid until the next call.
  virtual CodeBytes code_at(uint64_t pc) = 0;
  /// Null if nothing happens there in that variant.
  virtual const Hook* hook_at(uint64_t pc, Variant variant) const = 0;
  /// Whether the address is past the start of the bytes that a hook's detour may replace.
  virtual bool is_in_detour(uint64_t pc) const = 0;
  /// Takes the payload of RecordKind::access_points, before any thread can use those points.
  virtual void define_points(std::span<const uint64_t> words) = 0;
};

}  // namespace refprof::native
