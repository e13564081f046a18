// A difference for people: as text, as Markdown for a pull request, and as a page.
#include "embedded/kDiffScript.h"
#include "features/diff/diff_tables.h"
#include "features/show/html.h"
#include "features/show/markdown.h"
#include "features/show/text.h"

namespace refprof {

namespace {

std::string as_text(const DiffTable& shown) {
  Table table(shown.alignments, shown.rows.front());
  for (const auto& row : std::span(shown.rows).subspan(1)) table.add(row);
  return table.text();
}

std::string as_markdown(DiffTable table) {
  for (std::vector<std::string>& row : std::span(table.rows).subspan(1)) {
    if (table.alignments.back() == '<') row.back() = markdown_code(row.back());
  }
  return markdown_table(table.alignments, table.rows);
}

Json for_page(const DiffTable& it) {
  return {{"title", it.title},
          {"alignments", it.alignments},
          {"rows", it.rows},
          {"changes", it.changes}};
}

}  // namespace

std::string diff_as_text(const Diff& diff, size_t top) {
  std::string text;
  add_line(text, "{}", diff_headline(diff));
  text += '\n';
  add_line(text, "Old         {}", diff.profiles[kOld].name);
  add_line(text, "New         {}", diff.profiles[kNew].name);
  add_paragraph(text, "Method      ", fmt::format("{}", fmt::join(diff_background(diff), " ")));
  for (const std::string& note : diff.notes) add_line(text, "Note        {}", note);
  text += '\n' + as_text(totals_table(diff));
  for (const DiffTable& table : change_tables(diff, top)) text += '\n' + as_text(table);
  return text;
}

std::string diff_as_markdown(const Diff& diff, size_t top) {
  std::string text = fmt::format("### {}\n\n", diff_headline(diff));
  for (const std::string& note : diff.notes)
    text += fmt::format("> Note: {}\n\n", markdown_text(note));
  text += as_markdown(totals_table(diff));
  // Only the first table is open, so that the comment stays short.
  bool is_first = true;
  for (const DiffTable& table : change_tables(diff, top)) {
    text += std::exchange(is_first, false)
                ? '\n' + as_markdown(table)
                : fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n", table.title,
                              as_markdown(table));
  }
  return text + fmt::format("\nFrom {} to {}. {}\n", markdown_code(diff.profiles[kOld].name),
                            markdown_code(diff.profiles[kNew].name),
                            fmt::join(diff_background(diff), " "));
}

std::string diff_as_html(const Diff& diff, size_t top) {
  return html_text(
      {fmt::format("From {} to {}", diff.profiles[kOld].name, diff.profiles[kNew].name),
       "",
       {{"headline", diff_headline(diff)},
        {"background", diff_background(diff)},
        {"notes", diff.notes},
        {"totals", for_page(totals_table(diff))},
        {"tables", json_list(change_tables(diff, top), for_page)}},
       kDiffScript});
}

}  // namespace refprof
