// Finds the frame of a call stack that the program's author would recognise as their own.
#pragma once

#include <optional>

#include "program/objects/catalog.h"

namespace refprof {

/// A frame of an allocation context: which of its calls, and which of that call's inlined frames.
struct UserFrame {
  size_t call = 0;
  size_t frame = 0;
};

/// Whether the module is part of the C or C++ runtime.
bool is_runtime_library(const Module& module);

/// The innermost frame that is neither library code nor, by its name, a wrapper of the allocator.
UserFrame find_user_frame(const Catalog& catalog, std::span<const PcId> calls);

/// Whether the instruction is outside the system's shared libraries, and was not inlined from
/// library headers alone.
bool is_own_code(const Catalog& catalog, PcId pc);

/// The index of the innermost frame that is not library code, if there is one.
std::optional<size_t> own_frame_in(const InlineChain& frames);

/// The index of the innermost call in the user's own code, past all of the system's shared
/// libraries. It is 0 if there is none.
size_t find_own_call(const Catalog& catalog, std::span<const PcId> calls);

}  // namespace refprof
