// Detours, by which a thread that runs natively comes to a hook: a jump replaces the first
// instructions there, and a trampoline runs them when the thread goes on.
#pragma once

#include <string>
#include <string_view>

namespace refprof::native {

inline constexpr size_t kDetourJumpBytes = 5;
inline constexpr size_t kMaxTrampolineBytes = 80;

/// The number of bytes that a jump at the start of a function displaces, or 0 if none can be put
/// there. `code` goes on past the function's end.
size_t displaced_bytes(uint64_t pc, std::string_view code, uint64_t function_bytes);

/// The code that, at `place`, does what the displaced bytes did at `pc`, and goes on after them.
/// The two addresses must be within 1 GiB.
std::string trampoline_for(uint64_t pc, std::string_view displaced, uint64_t place);

/// A jump from `place`: a short one, or one that goes anywhere.
std::string near_jump(uint64_t place, uint64_t target);
std::string far_jump(uint64_t target);

}  // namespace refprof::native
