// Advice in each format of `refprof advise`.
#pragma once

#include <string>

#include "features/advise/advice.h"

namespace refprof {

/// Each of these lists at most `top` findings.
std::string advice_as_text(const Advice& advice, size_t top);
std::string advice_as_json(const Advice& advice, size_t top);
std::string advice_as_html(const Advice& advice, size_t top);
std::string advice_as_csv(const Advice& advice, size_t top);

/// For other profilers' viewers: the stall time and references of every instruction.
std::string advice_as_pprof(const Advice& advice);
std::string advice_as_callgrind(const Advice& advice);

}  // namespace refprof
