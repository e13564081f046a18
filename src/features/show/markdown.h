// Writes GitHub's Markdown, in which users' text stays text.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace refprof {

/// A code span that also holds in a table's cell.
std::string markdown_code(std::string_view text);
/// A sentence with its markup characters escaped.
std::string markdown_text(std::string_view text);
/// `alignments` is as for Table. The first row has the headings, and all cells are Markdown.
std::string markdown_table(std::string_view alignments,
                           std::span<const std::vector<std::string>> rows);

}  // namespace refprof
