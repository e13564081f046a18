#pragma once

// Values that read the same on the command line and in a study's manifest.

#include <cstdint>
#include <string>

namespace refprof {

/// Reads "10%" or "10". It refuses "0.1", which could mean either 10% or 0.1%.
double parse_sample_percent(const std::string& text);
/// Reads "512M" or "2G", in powers of 1024.
uint64_t parse_memory_limit_bytes(const std::string& text);

}  // namespace refprof
