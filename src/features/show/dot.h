#pragma once

#include <string>
#include <vector>

namespace refprof {

/// The opening of a Graphviz graph, with the look that all of refprof's share.
std::string dot_opening(std::string_view name);

/// A quoted label with these lines, aligned left. Whatever they hold stays text.
std::string dot_label(const std::vector<std::string>& lines);

}  // namespace refprof
