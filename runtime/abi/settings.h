// The environment variables by which `run` sets up the preloaded library.
#pragma once

#include <string_view>

namespace refprof::pools {

inline constexpr const char* kPlanVariable = "REFPROF_PLAN";
inline constexpr const char* kModeVariable = "REFPROF_POOLS";
inline constexpr const char* kAllSitesMode = "all-sites";
/// While it is not empty, a program that the library cannot be loaded into is worth a warning.
inline constexpr const char* kWarnVariable = "REFPROF_WARN";
/// Names a file of LoopTally.
inline constexpr const char* kTallyVariable = "REFPROF_LOOP_TALLY";
inline constexpr std::string_view kWarningPrefix = "refprof: warning: ";

}  // namespace refprof::pools
