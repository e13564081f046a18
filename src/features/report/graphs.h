// The paper's two other views of a run, the stream flow graph and the grammar, and their drawing.
#pragma once

#include <string>

#include "analysis/profile/named_grammar.h"
#include "analysis/profile/profile.h"
#include "base/file.h"

namespace refprof {

/// What the nodes of a flow graph are.
enum class FlowNodes : uint8_t { signature, stream };

constexpr std::string_view name_of(FlowNodes nodes) {
  return nodes == FlowNodes::signature ? "signature" : "stream";
}

/// The `top` hottest nodes and the edges among them. A drawing leaves out edges that are rare for
/// both of their nodes.
std::string flow_as_dot(const Profile& profile, FlowNodes nodes, size_t top);
std::string flow_as_json(const Profile& profile, FlowNodes nodes, size_t top);

/// A small drawing of the hottest signatures, for the page, whose table has their details.
std::string flow_overview_as_dot(const Profile& profile);

/// Writes every rule of every thread, and then what each terminal stands for.
void write_grammar_text(const NamedGrammar& named, File& out);

/// The DAG of each thread's `top` rules that derive the most references.
std::string grammar_as_dot(const NamedGrammar& grammar, size_t top);

/// The opening of a Graphviz graph, with the look that all of refprof's share.
std::string dot_opening(std::string_view name);

/// A quoted Graphviz label with these lines, aligned left and escaped.
std::string dot_label(const std::vector<std::string>& lines);

}  // namespace refprof
