// The pieces of Graphviz's DOT language that both kinds of graph use.
#include <absl/strings/str_replace.h>

#include "features/report/graphs.h"
#include "features/show/text.h"

namespace refprof {

std::string dot_opening(std::string_view name) {
  return fmt::format(
      "digraph {} {{\n"
      "  pack=20; packmode=array_t2;\n"
      "  node [shape=box, style=\"filled,rounded\", fillcolor=white, fontname=monospace, "
      "fontsize=10];\n"
      "  edge [color=gray40, fontname=monospace, fontsize=9];\n",
      name);
}

std::string dot_label(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) add_line(text, "{}", line);
  // Graphviz expands HTML entities even in plain labels.
  return '"' +
         absl::StrReplaceAll(text,
                             {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}, {"\n", "\\l"}}) +
         '"';
}

}  // namespace refprof
