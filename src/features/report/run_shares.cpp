// Lays out the shares of functions, loops and library calls, and leaves out those that are noise.
#include "features/report/run_shares.h"

#include "analysis/profile/sampled_places.h"
#include "features/show/places.h"

namespace refprof {

namespace {

constexpr size_t kShownShares = 10;
constexpr double kLeastShownShare = 0.01;
/// About thirty samples of each kind.
constexpr double kLeastShownNs = 100e6;
constexpr double kLeastShownAccesses = 2e6;

struct ShareRows {
  std::string alignments;
  /// The first has the headings.
  std::vector<std::vector<std::string>> rows;
};

std::string function_name(const Catalog& catalog, PcId pc) {
  const Instruction& instruction = catalog.instructions[pc];
  const std::string module = catalog.modules[instruction.pc.module].file_name();
  if (!instruction.function().empty()) return fmt::format("{}  {}", instruction.function(), module);
  return module.empty() ? "code outside any file" : "unnamed code in " + module;
}

std::string line_name(const Catalog& catalog, PcId pc) {
  return describe(catalog, catalog.instructions[pc].pc, user_frame(catalog, pc));
}

std::vector<ShareRows> share_tables(const Profile& profile, size_t top) {
  const RunShares shares = shares_of(profile);
  const bool has_time = has_enough_time_samples(profile);
  std::vector<ShareRows> tables;
  const auto add = [&](const char* heading, const std::vector<CodeShare>& list, auto name,
                       bool has_accesses) {
    const auto row = [&](std::string time, std::string accesses, std::string text) {
      std::vector<std::string> cells;
      if (has_time) cells.push_back(std::move(time));
      if (has_accesses) cells.push_back(std::move(accesses));
      cells.push_back(std::move(text));
      return cells;
    };
    ShareRows table{.rows = {row("CPU time", "References", heading)}};
    table.alignments = std::string(table.rows.front().size() - 1, '>') + '<';
    for (const auto& [pc, time, accesses] : list) {
      const double most = std::max(has_time ? time : 0, has_accesses ? accesses : 0);
      if (most < kLeastShownShare || table.rows.size() > std::min(top, kShownShares)) continue;
      table.rows.push_back(
          row(percent_text(100 * time), percent_text(100 * accesses), name(profile.catalog, pc)));
    }
    if (table.rows.size() > 1) tables.push_back(std::move(table));
  };
  add("Function", shares.functions, function_name, false);
  // With costs, the table of loops has their time.
  if (profile.machine == 0) add("Loop, with what it calls", shares.loops, line_name, false);
  add("In libraries, called from", shares.library_calls, line_name,
      profile.sampled_accesses() >= kLeastShownAccesses);
  return tables;
}

}  // namespace

bool has_enough_time_samples(const Profile& profile) {
  return profile.sampled_cpu_ns() >= kLeastShownNs;
}

std::string shares_as_text(const Profile& profile, size_t top) {
  std::string text;
  for (const auto& [alignments, rows] : share_tables(profile, top)) {
    Table table(alignments, rows.front());
    for (const auto& row : std::span(rows).subspan(1)) table.add(row);
    text += '\n' + table.text();
  }
  return text;
}

Json shares_as_json(const Profile& profile, size_t top) {
  const Catalog& catalog = profile.catalog;
  const RunShares shares = shares_of(profile);
  const double cpu_ns = profile.sampled_cpu_ns();
  const auto place = [&](const CodeShare& it, const Frame& frame) {
    const Pc& pc = catalog.instructions[it.pc].pc;
    return with(to_json(frame), {{"module", text_or_null(catalog.modules[pc.module].path)},
                                 {"offset", hex(pc.offset)},
                                 {"time_share", cpu_ns > 0 ? Json(it.time) : Json()}});
  };
  const auto function = [&](const CodeShare& it) {
    const InlineChain& frames = catalog.instructions[it.pc].frames;
    return place(it, frames.empty() ? Frame() : frames.back());
  };
  const auto call = [&](const CodeShare& it) {
    return with(place(it, user_frame(catalog, it.pc)), {{"reference_share", it.accesses}});
  };
  return {{"cpu_seconds", cpu_ns > 0 ? Json(cpu_ns / 1e9) : Json()},
          {"functions", json_list(top_of(shares.functions, top), function)},

          {"library_calls", json_list(top_of(shares.library_calls, top), call)}};
}

Json shares_for_page(const Profile& profile) {
  return json_list(share_tables(profile, SIZE_MAX), [](const ShareRows& it) {
    return Json{{"alignments", it.alignments}, {"rows", it.rows}};
  });
}

}  // namespace refprof
