// Gathers the data that profile.js shows, and runs Graphviz for the flow graph.
#include "features/report/profile_page.h"

#include <absl/container/flat_hash_map.h>

#include <map>

#include "base/error.h"
#include "embedded/kProfileBody.h"
#include "embedded/kProfileScript.h"
#include "embedded/kProfileStyle.h"
#include "features/report/graphs.h"
#include "features/report/loop_report.h"
#include "features/report/profile_report.h"
#include "features/report/run_shares.h"
#include "features/show/html.h"
#include "features/show/places.h"

namespace refprof {

namespace {

/// Adds `signatures`, and the `instructions` that they refer to, in the order of their first use.
void add_page_signatures(Json& data, const Profile& profile, size_t top, SourceText& source) {
  const Catalog& catalog = profile.catalog;
  absl::flat_hash_map<PcId, size_t> indices;
  std::vector<PcId> used;
  const auto index_of = [&](PcId pc) { return find_or_append(indices, pc, used, pc); };
  const auto pair_of = [](const Touch& it) { return Json{it.origin, amount(it.heat)}; };
  data["signatures"] = json_list(top_of(profile.signatures, top), [&](const Signature& it) {
    return Json{amount(it.heat), it.streams, json_list(it.pcs, index_of),
                json_list(it.touches, pair_of)};
  });
  data["instructions"] = json_list(used, [&](PcId id) {
    const Instruction& instruction = catalog.instructions[id];
    const Frame frame = user_frame(catalog, id);
    Json code = code_for_page(catalog, instruction.pc, frame, source);
    if (!instruction.frames.empty() && instruction.frames.front() != frame) {
      code["library"] = describe(catalog, instruction.pc, instruction.frames.front());
    }
    return code;
  });
}

Json page_origins(const Profile& profile) {
  const std::vector<double> heat = profile.heat_by_origin();
  Json origins = Json::array();
  for (const Origin& origin : profile.catalog.origins) {
    origins.push_back({{"name", describe(profile.catalog, origin)},
                       {"heat", amount(heat[origins.size()])},
                       {"allocations", origin.allocations},
                       {"bytes", origin.allocations > 0 ? byte_size(origin.allocated_bytes) : ""}});
  }
  return origins;
}

/// Adds the points of the charts, which cover all signatures however few are listed.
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

/// The flow graph under the key `svg`, or else why there is none, under `problem`.
Json page_flow(const Profile& profile) {
  if (profile.signature_flow.empty()) return {{"problem", "No hot stream follows another."}};
  try {
    const CapturedRun run = run_and_capture({{"dot", "-Tsvg"}}, flow_overview_as_dot(profile));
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

std::string profile_page(const Profile& profile, size_t top, const std::vector<std::string>& notes,
                         SourceText& source, const PageAddition& addition) {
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
            {"notes", notes},
            {"origins", page_origins(profile)},
            {"loops", loops_for_page(profile)},
            {"shares", shares_for_page(profile)},
            {"flow", page_flow(profile)},
            {"addition", addition.data}};
  add_page_curves(data, profile);
  add_page_signatures(data, profile, top, source);
  for (const std::string& note : source.notes()) data["notes"].push_back(note);
  return html_text(
      {page_title(profile),
       fmt::format("<style>\n{}{}</style>\n{}", kProfileStyle, addition.style, kProfileBody),
       std::move(data), fmt::format("{}\n{}", kProfileScript, addition.script)});
}

std::string profile_as_html(const Profile& profile, size_t top) {
  SourceText source(profile);
  return profile_page(profile, top, profile_notes(profile), source);
}

}  // namespace refprof
