// The place of an instruction in the source, with the functions that it is inlined in.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace refprof {

/// A place in the source. What is unknown is empty or 0.
struct Frame {
  /// Demangled, with its scope.
  std::string function;
  std::string file;
  uint32_t line = 0;
  auto operator<=>(const Frame&) const = default;  // NOLINT(modernize-use-nullptr)

  std::string_view file_name() const { return std::string_view(file).substr(file.rfind('/') + 1); }
};

/// The frames of one instruction: the innermost inlined function first, the real function last.
/// Without debug info there is one frame with the symbol's name; without a symbol there is none.
using InlineChain = std::vector<Frame>;

}  // namespace refprof
