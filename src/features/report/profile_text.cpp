// A profile as text: its totals, its threads, and its loops with their hottest signatures.
#include "analysis/profile/thread_view.h"
#include "features/report/loop_report.h"
#include "features/report/profile_report.h"
#include "features/report/run_shares.h"
#include "features/show/costs.h"
#include "features/show/places.h"

namespace refprof {

namespace {

constexpr size_t kShownTouches = 3;
constexpr size_t kShownThreads = 8;

std::string describe_method(const Profile& profile) {
  const ReferenceOptions& references = profile.options.references;
  const StreamOptions& streams = profile.options.streams;
  std::string text = fmt::format(
      "{} engine, lengths {} to {}, by {}", name_of(streams.engine), streams.min_length,
      streams.max_length, references.granularity == Granularity::line ? "cache line" : "object");
  if (references.keep_stack) text += ", stack kept";
  if (references.thread != kAllThreads) text += fmt::format(", thread {} only", references.thread);
  if (references.skip > 0) text += fmt::format(", first {} skipped", grouped(references.skip));
  if (references.limit != UINT64_MAX) text += ", at most " + grouped(references.limit);
  if (references.sample_percent < 100) {
    text += fmt::format(", {:g}% sampled in bursts of {}", references.sample_percent,
                        grouped(references.burst));
  }
  return text;
}

void add_totals(std::string& text, const Profile& profile) {
  for (const Run& run : profile.runs) {
    if (!run.command.empty()) add_line(text, "Command     {}", shell_quote(run.command));
  }
  if (profile.machine != 0) {
    add_line(text, "Stall       {:>14}  modelled, for {}",
             short_time(total_of(profile.costs).stall_ns), machine_text());
  }
  const auto all = static_cast<double>(profile.references());
  const double hot = profile.hot_heat();
  add_line(text, "References  {:>14}  = {} + {}; {}, {}", grouped(all),
           counted(profile.loads, "load"), counted(profile.stores, "store"),
           counted(profile.threads(), "thread"), counted(profile.allocations(), "allocation"));
  add_line(text, "  hot       {:>14}  {:5.1f}% coverage, by {} with {}", grouped(hot),
           profile.coverage(), counted(profile.stream_count(), "stream"),
           counted(profile.signatures.size(), "signature"));
  add_line(text, "  cold      {:>14}  {:5.1f}%", grouped(all - hot), percent(all - hot, all));
  const StreamOptions& options = profile.options.streams;
  add_line(text, "Threshold   {:>14}  the least heat (length x count) of a hot stream, {}",
           grouped(profile.threshold),
           options.threshold != 0 ? "as given" : fmt::format("sought for {:g}%", options.coverage));
  add_line(text, "Method      {}", describe_method(profile));
  for (const std::string& note : profile_notes(profile)) add_line(text, "Note        {}", note);
}

void add_threads(std::string& text, const Profile& profile, size_t top) {
  const std::vector<ThreadSummary> threads = summarize_threads(profile);
  if (threads.empty()) return;
  const auto all = static_cast<double>(profile.references());
  Table table(">>>><", {"Thread", "References", "Share", "Coverage", "Hottest signature"});
  const size_t shown = std::min(threads.size(), std::max(top, kShownThreads));
  double rest = all;
  for (const ThreadSummary& it : std::span(threads).first(shown)) {
    const auto own = static_cast<double>(it.references);
    table.add({std::to_string(it.thread), grouped(own), percent_text(percent(own, all)),
               percent_text(percent(it.hot_heat, own)),
               it.hot_heat > 0 ? fmt::format("#{}", it.hottest_signature + 1) : ""});
    rest -= own;
  }
  if (shown < threads.size()) {
    table.add({counted(threads.size() - shown, "other"), grouped(rest),
               percent_text(percent(rest, all)), "", ""});
  }
  text += '\n' + table.text();
}

void add_body(std::string& text, const Profile& profile, const Signature& signature) {
  for (const std::string& line : describe_pcs(profile.catalog, signature.pcs)) {
    add_line(text, "  {}", line);
  }
  double rest = signature.heat;
  const size_t shown = std::min(signature.touches.size(), kShownTouches);
  for (size_t at = 0; at < shown; ++at) {
    const Touch& touch = signature.touches[at];
    add_line(text, "{:>8} {:3.0f}% {}", at == 0 ? "touches" : "",
             percent(touch.heat, signature.heat),
             describe(profile.catalog, profile.catalog.origins[touch.origin]));
    rest -= touch.heat;
  }
  if (shown < signature.touches.size()) {
    add_line(text, "{:>8} {:3.0f}% in {}", "", percent(rest, signature.heat),
             counted(signature.touches.size() - shown, "other place"));
  }
}

void add_signature(std::string& text, const Profile& profile, size_t index) {
  const Signature& signature = profile.signatures[index];
  std::string spread;
  if (profile.runs.size() > 1) {
    spread = fmt::format(", in {} of {} runs", signature.runs, profile.runs.size());
  } else if (signature.threads.size() == 1) {
    spread = fmt::format(", in thread {}", signature.threads.front().thread);
  } else if (!signature.threads.empty()) {
    spread = ", in " + counted(signature.threads.size(), "thread");
  }
  add_line(text, "#{}  {:.1f}% of references: heat {}, {} of length {}{}", index + 1,
           percent(signature.heat, profile.references()), grouped(signature.heat),
           counted(signature.streams, "stream"), signature.pcs.size(), spread);
  add_body(text, profile, signature);
}

/// Lists its hottest signature, and those among the `top` of the profile. Returns their number, and
/// adds their heat to `shown_heat`.
size_t add_loop(std::string& text, const Profile& profile, const LoopSummary& loop, size_t number,
                size_t top, double& shown_heat) {
  const bool has_costs = profile.machine != 0;
  text += '\n';
  add_line(text, "{} {}: {}", has_costs ? "Loop" : "Function", number,
           row_name(profile.catalog, loop, has_costs ? RowKind::loop : RowKind::function));
  const char* lead = "  data";
  for (const std::string& line : loop_data_lines(profile, loop))
    add_line(text, "{:<6} {}", std::exchange(lead, ""), line);
  size_t shown = 0;
  double rest = 0;
  for (const uint32_t index : loop.signatures) {
    const double heat = profile.signatures[index].heat;
    if (shown == 0 || index < top) {
      add_signature(text, profile, index);
      shown_heat += heat;
      ++shown;
    } else {
      rest += heat;
    }
  }
  if (shown < loop.signatures.size()) {
    add_line(text, "And {}, with {:.1f}% of references",
             counted(loop.signatures.size() - shown, "more signature"),
             percent(rest, profile.references()));
  }
  return shown;
}

std::string events_as_text(const Profile& profile, size_t top) {
  const double total = profile.hot_heat();
  Table table(">><", {"Count", "Share", "Event"});
  const auto add = [&](double count, const std::string& name) {
    table.add({fmt::format("{:.10g}", count), percent_text(percent(count, total)), name});
  };
  const size_t shown = std::min(top, profile.signatures.size());
  double rest = total;
  for (const Signature& event : std::span(profile.signatures).first(shown)) {
    add(event.heat, profile.catalog.event_of(event.pcs));
    rest -= event.heat;
  }
  if (shown < profile.signatures.size()) {
    add(rest, counted(profile.signatures.size() - shown, "other"));
  }
  return table.text();
}

}  // namespace

std::string profile_headline(const Profile& profile) {
  return fmt::format("{}, {:.1f}% in {}", counted(profile.references(), "reference"),
                     profile.coverage(), counted(profile.stream_count(), "hot stream"));
}

std::string profile_as_text(const Profile& profile, size_t top) {
  if (profile.catalog.has_plain_events()) return events_as_text(profile, top);
  std::string text;
  add_totals(text, profile);
  add_threads(text, profile, top);
  const std::vector<LoopSummary> loops = loop_summaries(profile);
  if (!loops.empty()) text += '\n' + loop_table(profile, loops, top);
  size_t shown = 0;
  double shown_heat = 0;
  for (size_t index = 0; index < loops.size(); ++index) {
    const std::vector<uint32_t>& own = loops[index].signatures;
    if (index < top || (!own.empty() && own.front() < top))
      shown += add_loop(text, profile, loops[index], index + 1, top, shown_heat);
  }
  if (shown < profile.signatures.size()) {
    const double rest = profile.hot_heat() - shown_heat;
    text += '\n';
    add_line(text, "{:.1f}% of references: heat {}, in {} (--top N shows more)",
             percent(rest, profile.references()), grouped(rest),
             counted(profile.signatures.size() - shown, "other signature"));
  }
  return text + shares_as_text(profile, top);
}

std::string thread_as_text(const Profile& profile, uint64_t thread, size_t top) {
  const auto signatures = signatures_of_thread(profile, thread);
  const auto all = static_cast<double>(profile.runs.front().references[thread]);
  double hot = 0;
  for (const auto& [index, heat] : signatures) hot += static_cast<double>(heat);
  std::string text;
  add_line(text, "Thread {}: {} references, {:.1f}% in {}", thread, grouped(all), percent(hot, all),
           counted(signatures.size(), "signature"));
  for (const auto& [index, heat] : top_of(signatures, top)) {
    text += '\n';
    add_line(text, "#{}  {:.1f}% of the thread's references: heat {}", index + 1,
             percent(heat, all), grouped(heat));
    add_body(text, profile, profile.signatures[index]);
  }
  return text;
}

}  // namespace refprof
