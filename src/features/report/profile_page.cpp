#include "features/report/profile_page.h"

#include <absl/container/flat_hash_map.h>

#include <map>

#include "base/error.h"
#include "embedded/kFindingsScript.h"
#include "embedded/kProfileBody.h"
#include "embedded/kProfileScript.h"
#include "embedded/kProfileStyle.h"
#include "features/report/profile_exports.h"
#include "features/show/dot.h"
#include "features/show/html.h"
#include "features/show/profile_notes.h"
#include "features/show/words.h"

namespace refprof {

namespace {

constexpr size_t kFlowNodesOnPage = 12;
constexpr size_t kFlowNodeLines = 4;
constexpr size_t kFlowNameBytes = 32;

/// Numbers the instructions in the order of their first use, and lists each once.
class PageInstructions {
 public:
  PageInstructions(const Catalog& catalog, SourceText& source)
      : catalog_(catalog), source_(source) {}

  size_t index_of(PcId pc) {
    const auto [entry, is_new] = indices_.try_emplace(pc, list_.size());
    if (is_new) {
      const Instruction& instruction = catalog_.instructions[pc];
      const Frame frame = user_frame(catalog_, pc);
      list_.push_back(code_for_page(catalog_, instruction.pc, frame, source_));
      if (!instruction.frames.empty() && instruction.frames.front() != frame) {
        list_.back()["library"] = describe(catalog_, instruction.pc, instruction.frames.front());
      }
    }
    return entry->second;
  }

  Json take() { return std::move(list_); }

 private:
  const Catalog& catalog_;
  SourceText& source_;
  absl::flat_hash_map<PcId, size_t> indices_;
  Json list_ = Json::array();
};

void add_page_signatures(Json& data, const Profile& profile, size_t top, SourceText& source) {
  PageInstructions instructions(profile.catalog, source);
  Json rows = Json::array();
  for (size_t index = 0; index < std::min(top, profile.signatures.size()); ++index) {
    const Signature& signature = profile.signatures[index];
    Json pcs = Json::array();
    for (const PcId pc : signature.pcs) pcs.push_back(instructions.index_of(pc));
    Json touches = Json::array();
    for (const Touch& touch : signature.touches) {
      touches.push_back({touch.origin, amount(touch.heat)});
    }
    rows.push_back({amount(signature.heat), signature.streams, std::move(pcs), std::move(touches)});
  }
  data["signatures"] = std::move(rows);
  data["instructions"] = instructions.take();
}

Json page_origins(const Profile& profile) {
  std::vector<double> heat(profile.catalog.origins.size());
  for (const Signature& signature : profile.signatures) {
    for (const Touch& touch : signature.touches) heat[touch.origin] += touch.heat;
  }
  Json origins = Json::array();
  for (const Origin& origin : profile.catalog.origins) {
    origins.push_back({{"name", describe(profile.catalog, origin)},
                       {"heat", amount(heat[origins.size()])},
                       {"allocations", origin.allocations},
                       {"bytes", origin.allocations > 0 ? byte_size(origin.allocated_bytes) : ""}});
  }
  return origins;
}

/// Points of the charts, which cover all signatures however few are listed.
void add_page_curves(Json& data, const Profile& profile) {
  std::map<size_t, double> heat_by_length;
  Json covered = Json::array();
  double heat = 0;
  size_t rank = 0;
  size_t next_point = 1;
  for (const Signature& signature : profile.signatures) {
    heat_by_length[signature.pcs.size()] += signature.heat;
    heat += signature.heat;
    if (++rank < next_point && rank < profile.signatures.size()) continue;
    covered.push_back({rank, heat});
    next_point = rank + 1 + rank / 10;
  }
  data["heat_by_length"] = heat_by_length;
  data["heat_by_rank"] = std::move(covered);
}

std::vector<std::string> overview_label(const Profile& profile, size_t index) {
  const Signature& signature = profile.signatures[index];
  std::vector<std::string> lines{fmt::format(
      "#{}  {:.1f}%, length {}", index + 1,
      percent(signature.heat, static_cast<double>(profile.references())), signature.pcs.size())};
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

/// Boxes that are small enough to fit the page, where the table has each signature's steps.
std::string overview_dot(const Profile& profile) {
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

/// `svg`, or else the `problem`.
Json page_flow(const Profile& profile) {
  if (profile.signature_flow.empty()) return {{"problem", "No hot stream follows another."}};
  try {
    const CapturedRun run = run_and_capture({{"dot", "-Tsvg"}}, overview_dot(profile));
    if (!run.status.succeeded()) fail("dot ended with {}: {}", run.status.describe(), run.err);
    return {{"svg", run.out}};
  } catch (const Error& error) {
    return {{"problem", fmt::format("The graph needs Graphviz's dot ({}).", error.what())}};
  }
}

std::string page_title(const Profile& profile) {
  if (profile.runs.empty() || profile.runs[0].command.empty()) return "Memory profile";
  const std::string& program = profile.runs[0].command[0];
  return "Memory profile of " + program.substr(program.rfind('/') + 1);
}

}  // namespace

Json code_for_page(const Catalog& catalog, const Pc& pc, const Frame& frame, SourceText& source) {
  return {{"name", frame.function},
          {"place", short_place(catalog, pc, frame)},
          {"path", frame.file},
          {"source", source.line_at(pc, frame)}};
}

std::string profile_page(const Profile& profile, size_t top, Json advice, SourceText& source) {
  Json commands = Json::array();
  for (const Run& run : profile.runs) {
    if (!run.command.empty()) commands.push_back(shell_quote(run.command));
  }
  Json data{{"commands", commands},
            {"references", profile.catalog.has_plain_events() ? amount(profile.hot_heat())
                                                              : Json(profile.references())},
            {"hot_references", amount(profile.hot_heat())},
            {"stream_count", profile.stream_count()},
            {"signature_count", profile.signatures.size()},
            {"allocations", profile.allocations()},
            {"threads", profile.threads()},
            {"notes", profile_notes(profile)},
            {"origins", page_origins(profile)},
            {"flow", page_flow(profile)}};
  data["advice"] = std::move(advice);
  add_page_curves(data, profile);
  add_page_signatures(data, profile, top, source);
  Json& notes = (data["advice"].is_null() ? data : data["advice"])["notes"];
  for (const std::string& note : source.notes()) notes.push_back(note);
  return html_text({page_title(profile),
                    fmt::format("<style>\n{}</style>\n{}", kProfileStyle, kProfileBody),
                    std::move(data), fmt::format("{}\n{}", kProfileScript, kFindingsScript)});
}

std::string profile_as_html(const Profile& profile, size_t top) {
  SourceText source(profile);
  return profile_page(profile, top, Json(), source);
}

}  // namespace refprof
