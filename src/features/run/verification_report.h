#pragma once

#include <string>

#include "features/run/verification.h"

namespace refprof {

std::string verification_as_text(const Verification& result);
std::string verification_as_json(const Verification& result);

}  // namespace refprof
