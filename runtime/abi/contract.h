// The limits and the names of hints that `tune`, a plan and the preloaded library agree on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "abi/hints.h"

namespace refprof::pools {

inline constexpr uint32_t kMaxPools = 1024;
/// Larger requests go to the program's own allocator, and so do stricter alignments.
inline constexpr size_t kMaxPooledBytes = 1024;
inline constexpr size_t kPoolAlignment = 16;

/// A context is the call of the allocator and the calls that led to it.
inline constexpr size_t kMaxContextCalls = 4;
inline constexpr uint32_t kMaxStackOffset = 4096;

#define REFPROF_REGISTER_NAME(name, NAME) #name,
#define REFPROF_STACK_NAME(offset) "sp+" #offset,
/// How plans spell the hints: "rbx" to "r15", then "sp+8" to "sp+80".
inline constexpr std::array<std::string_view, kHintCount> kHintNames{
    REFPROF_REGISTER_HINTS(REFPROF_REGISTER_NAME) REFPROF_STACK_HINTS(REFPROF_STACK_NAME)};
#undef REFPROF_REGISTER_NAME
#undef REFPROF_STACK_NAME
inline constexpr size_t kRegisterHints = kHint_sp8;

}  // namespace refprof::pools
