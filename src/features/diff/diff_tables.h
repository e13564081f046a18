// The sentences and tables of a difference, which text, Markdown and the page all show.
#pragma once

#include "features/diff/diffing.h"

namespace refprof {

struct DiffTable {
  std::string title;
  /// As for Table. A last column that is aligned left holds names from the program.
  std::string alignments;
  /// The first has the headings.
  std::vector<std::vector<std::string>> rows;
  /// For each further row, its change of stall or else of references.
  std::vector<double> changes;
};

/// "Stall fell by 37.2%, from 1.20 s to 754 ms."
std::string diff_headline(const Diff& diff);
/// Sentences on the machine, and on how much was matched.
std::vector<std::string> diff_background(const Diff& diff);
DiffTable totals_table(const Diff& diff);
/// One for each kind of row. Rows that hardly changed, or are past `top`, are summed in a last one.
std::vector<DiffTable> change_tables(const Diff& diff, size_t top);

}  // namespace refprof
