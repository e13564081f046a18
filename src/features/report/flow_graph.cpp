// Picks the hottest part of the stream flow graph, and writes it as DOT or JSON.
#include <cmath>

#include "features/report/graphs.h"
#include "features/show/json.h"
#include "features/show/places.h"

namespace refprof {

namespace {

constexpr size_t kDrawnLines = 6;
constexpr double kDrawnEdgeShare = 0.01;
constexpr size_t kFlowNodesOnPage = 12;
constexpr size_t kFlowNodeLines = 4;
constexpr size_t kFlowNameBytes = 32;

struct FlowNode {
  const Signature* signature;
  /// Null in the graph by signature.
  const Stream* stream;
  double heat;

  double count() const { return heat / static_cast<double>(signature->pcs.size()); }
};

struct FlowGraph {
  std::vector<FlowNode> nodes;
  std::vector<FlowEdge> edges;
};

FlowGraph hottest_part(const Profile& profile, FlowNodes kind, size_t top) {
  FlowGraph graph;
  if (kind == FlowNodes::signature) {
    for (const Signature& it : profile.signatures) graph.nodes.push_back({&it, nullptr, it.heat});
  } else {
    for (const Stream& it : profile.streams) {
      graph.nodes.push_back({&profile.signatures[it.signature], &it,
                             static_cast<double>(it.count * it.objects.size())});
    }
  }
  graph.nodes.resize(std::min(top, graph.nodes.size()));
  std::ranges::copy_if(kind == FlowNodes::signature ? profile.signature_flow : profile.stream_flow,
                       std::back_inserter(graph.edges),
                       [&](const FlowEdge& edge) { return std::max(edge.from, edge.to) < top; });
  return graph;
}

std::vector<std::string> describe_node(const Profile& profile, const FlowNode& node, size_t index) {
  std::vector<std::string> lines = describe_pcs(profile.catalog, node.signature->pcs);
  if (lines.size() > kDrawnLines) {
    const size_t hidden = lines.size() - kDrawnLines + 1;
    lines.resize(kDrawnLines);
    lines.back() = fmt::format("{:6} and {} more lines", "", hidden);
  }
  lines.insert(lines.begin(), fmt::format("#{}  {:.1f}% of references, length {}, {} times",
                                          index + 1, percent(node.heat, profile.references()),
                                          node.signature->pcs.size(), grouped(node.count())));
  if (node.stream != nullptr) {
    lines.push_back("  from " + describe(profile.catalog, node.stream->objects.front()));
  }
  return lines;
}

std::vector<std::string> overview_label(const Profile& profile, size_t index) {
  const Signature& signature = profile.signatures[index];
  std::vector<std::string> lines{fmt::format("#{}  {:.1f}%, length {}", index + 1,
                                             percent(signature.heat, profile.references()),
                                             signature.pcs.size())};
  for (const PcId pc : signature.pcs) {
    Frame frame = user_frame(profile.catalog, pc);
    if (frame.function.size() > kFlowNameBytes && frame.line != 0) frame.function.clear();
    const std::string line = describe(profile.catalog, profile.catalog.instructions[pc].pc, frame);
    if (std::ranges::count(lines, line) > 0) continue;
    lines.push_back(lines.size() < kFlowNodeLines ? line : "...");
    if (lines.size() > kFlowNodeLines) break;
  }
  return lines;
}

}  // namespace

std::string flow_as_dot(const Profile& profile, FlowNodes nodes, size_t top) {
  const FlowGraph graph = hottest_part(profile, nodes, top);
  std::string text = dot_opening("flow");
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    const FlowNode& node = graph.nodes[index];
    text += fmt::format("  n{} [label={}, fillcolor=\"0.08 {:.2f} 1\"];\n", index,
                        dot_label(describe_node(profile, node, index)),
                        0.6 * std::sqrt(node.heat / graph.nodes.front().heat));
  }
  for (const FlowEdge& edge : graph.edges) {
    const auto count = static_cast<double>(edge.count);
    if (count <
        kDrawnEdgeShare * std::min(graph.nodes[edge.from].count(), graph.nodes[edge.to].count())) {
      continue;
    }
    text +=
        fmt::format("  n{} -> n{} [label=\" {}\", penwidth={:.1f}];\n", edge.from, edge.to,
                    grouped(count), 1 + 3 * count / static_cast<double>(graph.edges.front().count));
  }
  return text + "}\n";
}

std::string flow_overview_as_dot(const Profile& profile) {
  // Graphviz loses the edges' labels when it packs a graph's parts.
  std::string text = dot_opening("flow") + "  pack=false; packmode=\"\";\n";
  const size_t nodes = std::min(kFlowNodesOnPage, profile.signatures.size());
  for (size_t index = 0; index < nodes; ++index) {
    text += fmt::format("  n{} [label={}, fillcolor=\"0.08 {:.2f} 1\"];\n", index,
                        dot_label(overview_label(profile, index)),
                        0.6 * profile.signatures[index].heat / profile.signatures[0].heat);
  }
  size_t edges = 0;
  for (const FlowEdge& edge : profile.signature_flow) {
    if (std::max(edge.from, edge.to) >= nodes) continue;
    text += fmt::format("  n{} -> n{} [label=\" {}\"];\n", edge.from, edge.to, grouped(edge.count));
    if (++edges == 2 * kFlowNodesOnPage) break;
  }
  return text + "}\n";
}

std::string flow_as_json(const Profile& profile, FlowNodes nodes, size_t top) {
  const FlowGraph graph = hottest_part(profile, nodes, top);
  size_t id = 0;
  const auto node_to_json = [&](const FlowNode& node) -> Json {
    Json json{{"id", id++}, {"heat", amount(node.heat)}, {"count", amount(node.count())}};
    json["pcs"] = to_json(profile.catalog, node.signature->pcs);
    if (node.stream == nullptr) return json;
    return with(
        json, {{"signature", node.stream->signature}, {"objects", to_json(node.stream->objects)}});
  };
  Json json{{"by", name_of(nodes)}, {"nodes", json_list(graph.nodes, node_to_json)}};
  json["edges"] = json_list(graph.edges, [](const FlowEdge& edge) {
    return Json{{"from", edge.from}, {"to", edge.to}, {"count", edge.count}};
  });
  if (nodes == FlowNodes::stream) json["origins"] = origins_to_json(profile.catalog);
  return json_text(json);
}

}  // namespace refprof
