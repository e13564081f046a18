#pragma once

#include <string>

#include "features/advise/advice.h"

namespace refprof {

/// Each lists at most `top` findings.
std::string advice_as_text(const Advice& advice, size_t top);
std::string advice_as_json(const Advice& advice, size_t top);
std::string advice_as_html(const Advice& advice, size_t top);
std::string advice_as_csv(const Advice& advice, size_t top);

/// Each has the stall time and references of every instruction.
std::string advice_as_pprof(const Advice& advice);
std::string advice_as_callgrind(const Advice& advice);

}  // namespace refprof
