// A study's results as a text summary, JSON, CSV files and a page.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "features/study/results.h"

namespace refprof {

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
