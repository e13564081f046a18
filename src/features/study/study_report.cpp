// Prints the study's tables in each format.
#include "features/study/study_report.h"

#include <absl/strings/str_join.h>

#include "base/csv.h"
#include "embedded/kStudyBody.h"
#include "embedded/kStudyScript.h"
#include "features/show/html.h"
#include "features/show/text.h"

namespace refprof {

namespace {

constexpr size_t kSignaturesInJson = 10;

Json study_document(const StudyResults& results) {
  const StudyOptions& options = results.options;
  const Json engines = json_list(options.grid.engines, [](Engine it) { return name_of(it); });
  Json document;
  document["options"] = {{"engines", engines},
                         {"lengths", options.grid.lengths},
                         {"focus_length", options.focus_length},
                         {"min_length", options.grid.min_length},
                         {"coverage", amount(options.grid.coverage)},
                         {"tolerance", amount(options.tolerance)},
                         {"cache", options.simulate ? to_json(options.cache) : Json()}};
  for (const StudyTable& table : study_tables(results, kSignaturesInJson)) {
    document[table.name] = table.records();
  }
  return document;
}

/// Text, or a list of texts.
std::string words_of(const Json& cell, const char* separator) {
  return cell.is_array() ? absl::StrJoin(cell.get<std::vector<std::string>>(), separator)
                         : cell.get<std::string>();
}

std::string table_as_csv(const StudyTable& table) {
  std::string text = absl::StrJoin(table.columns, ",") + '\n';
  table.rows([&](const Json& cells) {
    for (const Json& cell : cells) {
      if (cell.is_number()) {
        text += cell.dump();
      } else if (!cell.is_null()) {
        text += csv_text_cell(words_of(cell, "; "));
      }
      text += ',';
    }
    text.back() = '\n';
  });
  return text;
}

std::string summary_cell(const Json& cell, int digits) {
  if (cell.is_null()) return "-";
  return cell.is_number() ? fmt::format("{:.{}f}", cell.get<double>(), digits)
                          : words_of(cell, ", ");
}

std::string summary_table(const Json& summary, Engine engine) {
  struct Column {
    const char* key;
    const char* heading;
    int digits;
  };
  static constexpr std::array<Column, 12> kColumns{{{"program", "program", 0},
                                                    {"inputs", "inputs", 0},
                                                    {"exact", "exact", 1},
                                                    {"set", "set", 1},
                                                    {"hybrid", "hybrid", 1},
                                                    {"instruction", "instr.", 1},
                                                    {"merged", "merged", 1},
                                                    {"stability", "stable", 1},
                                                    {"ideal", "ideal", 2},
                                                    {"expected", "expected", 2},
                                                    {"best_input", "best input", 0},
                                                    {"smallest_set", "smallest set", 0}}};
  Table table("<>>>>>>>>><<",
              mapped(kColumns, [](const Column& column) { return std::string(column.heading); }));
  for (Json row : summary) {
    if (row["engine"].get<std::string>() != name_of(engine)) continue;
    Json& set = row["smallest_set"];
    if (set.size() == row["inputs"]) set = fmt::format("all {}", set.size());
    table.add(
        mapped(kColumns, [&](const Column& it) { return summary_cell(row[it.key], it.digits); }));
  }
  return table.text();
}

}  // namespace

std::string study_as_text(const StudyResults& results) {
  if (results.programs.empty()) return "";
  const StudyOptions& options = results.options;
  const Json summary = study_tables(results, 0).front().records();
  std::string text;
  for (const Engine engine : options.grid.engines) {
    add_line(text, "Engine {}, streams of up to {} references", name_of(engine),
             options.focus_length);
    text += summary_table(summary, engine) + '\n';
  }
  Table legend("<<", {"exact to instr.", "mean overlap of one input with another, in percent"});
  legend.add({"merged", "mean exact overlap of an input with the scaled merge of the others"});
  legend.add({"stable", "of the heat that some other input matches, the percentage that all do"});
  legend.add({"ideal, expected",
              "share of misses left by prefetching from the run's own profile, or the others'"});
  legend.add({"smallest set", fmt::format("overlaps every input to within {:g} points of what all "
                                          "inputs together do",
                                          options.tolerance)});
  return text + legend.text();
}

std::string study_as_json(const StudyResults& results) {
  return json_text(study_document(results));
}

std::vector<std::pair<std::string, std::string>> study_as_files(const StudyResults& results,
                                                                const std::string& title) {
  const Json document = study_document(results);
  std::vector<std::pair<std::string, std::string>> files{
      {"study.json", json_text(document)},
      {"study.html", html_text({title, kStudyBody, document, kStudyScript})}};
  for (const StudyTable& table : study_tables(results, SIZE_MAX)) {
    files.emplace_back(table.name + ".csv", table_as_csv(table));
  }
  return files;
}

std::vector<std::string> study_notes(const StudyResults& results) {
  std::vector<std::string> notes;
  for (const ProgramResults& program : results.programs) {
    for (const StudiedInput& input : program.inputs) {
      for (const std::string& note : notes_of_input(input)) {
        notes.push_back(fmt::format("{}/{}: {}", program.name, input.name, note));
      }
    }
  }
  return notes;
}

}  // namespace refprof
