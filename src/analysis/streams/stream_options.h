// The options that say how streams are found and which of them are hot.
#pragma once

#include <cstdint>
#include <string_view>

namespace refprof {

enum class Engine : uint8_t { anchored, sequitur };

inline constexpr uint32_t kMaxStreamLength = 1000;

struct StreamOptions {
  Engine engine = Engine::anchored;
  uint32_t min_length = 2;
  uint32_t max_length = 20;
  /// The percentage of references that the hot streams should cover.
  double coverage = 90;
  /// The least heat of a hot stream; 0 means the highest that gives `coverage`.
  uint64_t threshold = 0;
  bool operator==(const StreamOptions&) const = default;
};

/// Fails, naming the flag, on values that cannot work.
void validate(const StreamOptions& options);

constexpr std::string_view name_of(Engine engine) {
  return engine == Engine::anchored ? "anchored" : "sequitur";
}

}  // namespace refprof
