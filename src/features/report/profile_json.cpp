// A profile as JSON.
#include "analysis/profile/thread_view.h"
#include "features/report/loop_report.h"
#include "features/report/profile_report.h"
#include "features/report/run_shares.h"
#include "features/show/json.h"
#include "features/show/text.h"

namespace refprof {

namespace {

Json options_to_json(const AnalysisOptions& options) {
  const ReferenceOptions& references = options.references;
  const StreamOptions& streams = options.streams;
  return {{"engine", name_of(streams.engine)},
          {"min_length", streams.min_length},
          {"max_length", streams.max_length},
          {"coverage", streams.coverage},
          {"threshold", streams.threshold == 0 ? Json() : Json(streams.threshold)},
          {"granularity", name_of(references.granularity)},
          {"skip", references.skip},
          {"limit", references.limit == UINT64_MAX ? Json() : Json(references.limit)},
          {"keep_stack", references.keep_stack},
          {"thread", references.thread == kAllThreads ? Json() : Json(references.thread)},
          {"sample", references.sample_percent},
          {"burst", references.sample_percent < 100 ? Json(references.burst) : Json()}};
}

Json signature_to_json(const Catalog& catalog, const Signature& signature) {
  Json json = with({{"heat", amount(signature.heat)},
                    {"length", signature.pcs.size()},
                    {"streams", signature.streams},
                    {"runs", signature.runs}},
                   signature_name(catalog, signature.pcs));
  json["touches"] = json_list(signature.touches, [&](const Touch& it) {
    return with(to_json(catalog, catalog.origins[it.origin]), {{"heat", amount(it.heat)}});
  });
  for (const auto& [thread, heat] : signature.threads) {
    json["by_thread"].push_back({{"thread", thread}, {"heat", heat}});
  }
  return json;
}

Json stream_to_json(const Stream& stream) {
  return {{"signature", stream.signature},
          {"count", stream.count},
          {"heat", stream.count * stream.objects.size()},
          {"objects", to_json(stream.objects)}};
}

Json totals_to_json(const Profile& profile) {
  return {
      {"references", profile.references()},
      {"loads", profile.loads},
      {"stores", profile.stores},
      {"allocations", profile.allocations()},
      {"threads", profile.threads()},
      {"hot_references", amount(profile.hot_heat())},
      {"cold_references", amount(static_cast<double>(profile.references()) - profile.hot_heat())},
      {"coverage", profile.coverage()},
      {"threshold", profile.threshold},
      {"truncated", profile.truncated()},
      {"recorder", text_or_null(profile.recorder())},
      {"sampled", profile.sampled()},
      {"lost_heat_bound", profile.lost_heat_bound()},
      {"stream_count", profile.stream_count()},
      {"signature_count", profile.signatures.size()},
      {"notes", profile_notes(profile)},
      {"parameters", options_to_json(profile.options)}};
}

}  // namespace

std::string profile_as_json(const Profile& profile, size_t top) {
  const Catalog& catalog = profile.catalog;
  Json json = with(totals_to_json(profile), loops_as_json(profile, top));
  for (const char* list :
       {"runs", "by_thread", "modules", "signatures", "streams", "origins", "instructions"}) {
    json[list] = Json::array();
  }
  for (const Run& run : profile.runs) {
    json["runs"].push_back({{"command", run.command},
                            {"exit_status", run.status.code},
                            {"signal", run.status.signal},
                            {"truncated", run.truncated},
                            {"thread_references", run.references},
                            {"unsampled_accesses", run.unsampled_accesses},
                            {"recorder", text_or_null(run.recorder)},
                            {"sheds", run.shedding.times}});
  }
  for (const ThreadSummary& it : summarize_threads(profile)) {
    json["by_thread"].push_back(
        {{"thread", it.thread}, {"references", it.references}, {"hot_references", it.hot_heat}});
  }
  for (const Module& module : catalog.exported_modules()) {
    if (module.identity.empty()) continue;
    json["modules"].push_back({{"path", module.path}, {"identity", module.identity}});
  }
  json["signatures"] = json_list(top_of(profile.signatures, top),
                                 std::bind_front(signature_to_json, std::cref(catalog)));
  for (const Stream& stream : profile.streams) {
    if (stream.signature < top && json["streams"].size() < top) {
      json["streams"].push_back(stream_to_json(stream));
    }
  }
  json["origins"] = origins_to_json(catalog);

  std::vector<std::pair<double, PcId>> busiest;
  for (const PcId pc : ids_below<PcId>(catalog.instructions.size())) {
    if (profile.references_by_pc[pc] > 0) busiest.emplace_back(-profile.references_by_pc[pc], pc);
  }
  std::ranges::sort(busiest);
  for (const auto& [negative_count, pc] : top_of(busiest, top)) {
    json["instructions"].push_back(with(to_json(catalog, catalog.instructions[pc]),
                                        {{"references", amount(-negative_count)}}));
  }
  return json_text(with(std::move(json), shares_as_json(profile, top)));
}

std::string thread_as_json(const Profile& profile, uint64_t thread, size_t top) {
  const auto signatures = signatures_of_thread(profile, thread);
  Json json{{"thread", thread},
            {"references", profile.runs.front().references[thread]},
            {"signatures", Json::array()}};
  for (const auto& [index, heat] : top_of(signatures, top)) {
    json["signatures"].push_back(
        with({{"heat", heat}}, signature_name(profile.catalog, profile.signatures[index].pcs)));
  }
  return json_text(json);
}

}  // namespace refprof
