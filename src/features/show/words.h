#pragma once

// How numbers, code and objects are put to a person, in every text result.

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/profile/profile.h"

namespace refprof {

/// Appends one formatted line. Control characters, which a terminal would obey, become '?'.
template <typename... Args>
void add_line(std::string& text, fmt::format_string<Args...> format, Args&&... args) {
  for (const char c : fmt::format(format, std::forward<Args>(args)...)) {
    text += static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? '?' : c;
  }
  text += '\n';
}

/// Wraps it. The lines after the first are indented as far as `lead` is long.
void add_paragraph(std::string& text, const std::string& lead, const std::string& paragraph);

/// "1,234,567", rounded.
std::string grouped(double number);
inline std::string grouped(uint64_t number) { return grouped(static_cast<double>(number)); }
/// "1 stream", "1,200 streams".
std::string counted(uint64_t count, std::string_view noun);
/// "512 B", "1.5 MiB".
std::string byte_size(uint64_t bytes);
/// 0 if the whole is 0.
double percent(double part, double whole);
inline double percent(uint64_t part, uint64_t whole) {
  return percent(static_cast<double>(part), static_cast<double>(whole));
}
/// "12.5%".
std::string percent_text(double percentage);
/// "1.25x", "5.3x", "15x".
std::string times(double gain);

/// The instruction's innermost frame that is not library code, or else its innermost.
Frame user_frame(const Catalog& catalog, PcId pc);
/// "book.cpp:79", or the module and offset.
std::string short_place(const Catalog& catalog, const Pc& pc, const Frame& frame);

/// "perl+0x1a2b".
std::string describe(const std::vector<Module>& modules, const Pc& pc);
/// "walk  list.cpp:12", or as much of that as is known, with the module and offset for the rest.
std::string describe(const Catalog& catalog, const Pc& pc, const Frame& frame);
/// With the function that it was inlined into.
std::string describe(const Catalog& catalog, const Instruction& instruction);
/// "heap: make  list.cpp:5", "global: table in perl".
std::string describe(const Catalog& catalog, const Origin& origin);

/// "heap: make  list.cpp:5, at 0x4a40 #12".
std::string describe(const Catalog& catalog, const StreamObject& object);

/// A list of PCs as lines of source, with its loops folded.
std::vector<std::string> describe_pcs(const Catalog& catalog, std::span<const PcId> pcs);

}  // namespace refprof
