#pragma once

#include <string>
#include <vector>

#include "features/advise/advice.h"

namespace refprof {

/// Code that shows the change, with the program's own type and field names: a few lines for each of
/// its parts. The last line has no line end.
std::vector<std::string> sketch_parts(const Advice& advice, const Finding& finding);

/// The parts as one text.
std::string sketch_text(const Advice& advice, const Finding& finding);

}  // namespace refprof
