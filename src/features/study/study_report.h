// A study's results as flat tables, which the text summary, JSON, CSV files and page all show.
#pragma once

#include <functional>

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

/// The summary: a few lines for each program.
std::string study_as_text(const StudyResults& results);

/// The options and all tables, with only the hottest signatures.
std::string study_as_json(const StudyResults& results);

/// The name and the text of each file in a study's folder: the JSON, a CSV file for each of its
/// tables, and the page, which has `title`.
std::vector<std::pair<std::string, std::string>> study_as_files(const StudyResults& results,
                                                                const std::string& title);

/// What a reader has to know about the runs.
std::vector<std::string> study_notes(const StudyResults& results);

}  // namespace refprof
