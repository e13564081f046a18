// Names instructions, origins and objects for a person, the same way in every result.
#pragma once

#include "analysis/profile/profile.h"
#include "features/show/text.h"

namespace refprof {

/// The instruction's innermost frame that is not library code, or else its innermost.
Frame user_frame(const Catalog& catalog, PcId pc);
/// "book.cpp:79", or the module and offset.
std::string short_place(const Catalog& catalog, const Pc& pc, const Frame& frame);

/// "perl+0x1a2b".
std::string describe(const std::vector<Module>& modules, const Pc& pc);
/// "walk  list.cpp:12", or as much of that as is known, with the module and offset for the rest.
std::string describe(const Catalog& catalog, const Pc& pc, const Frame& frame);
/// As above, followed by the function that the instruction was inlined into, if any.
std::string describe(const Catalog& catalog, const Instruction& instruction);
/// "heap: make  list.cpp:5", "global: table in perl".
std::string describe(const Catalog& catalog, const Origin& origin);

/// "heap: make  list.cpp:5, at 0x4a40 #12".
std::string describe(const Catalog& catalog, const StreamObject& object);

/// A signature as lines of source. A part that repeats is listed once, marked "3x |".
std::vector<std::string> describe_pcs(const Catalog& catalog, std::span<const PcId> pcs);

/// The CSV cells for function, file and line, each empty if unknown.
std::string frame_as_csv(const Frame& frame);

}  // namespace refprof
