// A study's results as flat tables, which the CSV files, the JSON, the page and the summary show.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "features/show/json.h"
#include "features/study/results.h"

namespace refprof {

struct StudyTable {
  using RowSink = std::function<void(const Json& cells)>;

  std::string name;
  std::vector<std::string> columns;
  /// Gives each row as a list of cells: text, a number, a list of texts, or null for no value.
  std::function<void(const RowSink&)> rows;

  /// A list of objects, keyed by the columns.
  Json records() const;
};

/// The notes on an input's run, which name the manifest's keys in place of options.
std::vector<std::string> notes_of_input(const StudiedInput& input);

/// The tables refer to `results`, and the first is the summary. Each program and engine gives at
/// most `top_signatures` rows to the table of signatures.
std::vector<StudyTable> study_tables(const StudyResults& results, size_t top_signatures);

}  // namespace refprof
