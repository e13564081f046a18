// The result of `refprof simulate` as text and JSON.
#pragma once

#include <string>

#include "features/simulate/simulation.h"

namespace refprof {

/// Each lists at most `top` signatures, source lines and origins.
std::string simulation_as_text(const Simulation& simulation, size_t top);
std::string simulation_as_json(const Simulation& simulation, size_t top);

/// The notes on the run, and why the streams could not help if they could not.
std::vector<std::string> simulation_notes(const Simulation& simulation);

}  // namespace refprof
