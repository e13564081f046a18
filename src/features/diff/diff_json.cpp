// A difference as JSON.
#include "features/diff/diffing.h"
#include "features/show/costs.h"
#include "features/show/text.h"

namespace refprof {

namespace {

/// For each figure of a cost: `old`, `new`, `change` and `change_percent`.
Json changes_to_json(const Cost& old_cost, const Cost& new_cost, bool has_costs) {
  const Json olds = to_json(old_cost, has_costs);
  const Json news = to_json(new_cost, has_costs);
  Json json;
  for (const auto& item : olds.items()) {
    const Json& before = item.value();
    const Json& after = news[item.key()];
    const bool is_known = before.is_number() && after.is_number();
    const double change = is_known ? after.get<double>() - before.get<double>() : 0;
    json[item.key()] = {
        {"old", before},
        {"new", after},
        {"change", is_known ? Json(change) : Json()},
        {"change_percent",
         is_known && before != 0 ? Json(percent(change, before.get<double>())) : Json()}};
  }
  return json;
}

Json row_to_json(const Diff& diff, const RowChange& change, RowKind kind) {
  const auto identity = [&](Version version) {
    const std::optional<CostRow>& row = change.rows[version];
    return row ? row_identity(diff.profiles[version].profile.catalog, *row, kind) : Json();
  };
  const char* status = !change.rows[kOld] ? "new" : !change.rows[kNew] ? "gone" : "matched";
  return with(with(identity(change.latest()), {{"status", status}, {"was", identity(kOld)}}),
              changes_to_json(change.cost(kOld), change.cost(kNew), diff.difference.has_costs));
}

}  // namespace

std::string diff_as_json(const Diff& diff, size_t top) {
  const Difference& difference = diff.difference;
  const auto& matched = difference.matched_code;
  Json json =
      with({{"old", diff.profiles[kOld].name}, {"new", diff.profiles[kNew].name}},
           changes_to_json(difference.totals[kOld], difference.totals[kNew], difference.has_costs));
  json["matched_code"] =
      matched ? Json{{"old", (*matched)[kOld]}, {"new", (*matched)[kNew]}} : Json();
  json["machine"] = difference.has_costs ? machine_json() : Json();
  json["notes"] = diff.notes;
  const auto add = [&](const char* key, RowKind kind) {
    json[key] = json_list(top_of(difference.by(kind), top),
                          [&](const RowChange& it) { return row_to_json(diff, it, kind); });
  };
  add("loops", RowKind::loop);
  add("functions", RowKind::function);
  add("sites", RowKind::origin);
  add("fields", RowKind::field);
  return json_text(json);
}

}  // namespace refprof
