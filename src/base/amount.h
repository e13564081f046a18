// Reads amounts and percentages, which mean the same on the command line and in a manifest.
#pragma once

#include <cstdint>
#include <string>

namespace refprof {

/// Reads "5000", "20k", "1.5M" or "2GiB"; the suffixes are powers of `step`.
uint64_t parse_amount(const std::string& text, uint64_t step);

/// Reads "10%" or "10". It refuses "0.1", which could mean either 10% or 0.1%.
double parse_sample_percent(const std::string& text);
/// Reads "512M" or "2G", in powers of 1024.
uint64_t parse_memory_limit_bytes(const std::string& text);

}  // namespace refprof
