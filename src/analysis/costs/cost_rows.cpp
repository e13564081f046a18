// Gives each use a key, sums the uses of each key, and names a row by its costliest use.
#include "analysis/costs/cost_rows.h"

#include <numeric>

#include "base/numbers.h"
#include "program/objects/user_frame.h"

namespace refprof {

namespace {

/// A module or an origin, an offset where there is no name, and the names and the line.
using RowKey = std::tuple<uint32_t, uint64_t, std::string_view, std::string_view, uint32_t, bool>;

std::pair<double, double> rank_of(const Cost& cost) { return {cost.stall_ns, cost.references}; }

bool is_in_loop(const Instruction& it, RowKind kind) {
  return kind == RowKind::loop && it.loop.head != 0;
}

/// Null if the instruction has no name.
const Frame* naming_frame(const Catalog& catalog, PcId pc, RowKind kind) {
  const Instruction& it = catalog.instructions[pc];
  if (is_in_loop(it, kind) && it.loop.place.line != 0) return &it.loop.place;
  if (it.frames.empty()) return nullptr;
  const bool counts_inlined = kind == RowKind::function && is_own_code(catalog, pc);
  return counts_inlined ? &it.frames[own_frame_in(it.frames).value_or(0)] : &it.frames.back();
}

RowKey code_key(const Catalog& catalog, PcId pc, RowKind kind) {
  const Instruction& it = catalog.instructions[pc];
  const Frame* frame = naming_frame(catalog, pc, kind);
  const bool is_loop = is_in_loop(it, kind);
  if (frame == nullptr || frame->function.empty() || (is_loop && it.loop.place.line == 0))
    return {it.pc.module, is_loop ? it.loop.head : it.mark.function_start, "", "", 0, is_loop};
  // A merge has one function in the modules of several builds.
  return {frame->file.empty() ? it.pc.module : 0,
          0,
          frame->function,
          frame->file_name(),
          is_loop ? frame->line : 0,
          is_loop};
}

RowKey row_key(const Catalog& catalog, const UseCost& use, RowKind kind) {
  if (kind == RowKind::origin) return {use.origin, 0, "", "", 0, false};
  if (kind == RowKind::field) return {0, 0, use.field, "", 0, false};
  return code_key(catalog, use.pc, kind);
}

void name_code_row(CostRow& row, const Catalog& catalog, RowKind kind) {
  if (const Frame* frame = naming_frame(catalog, row.pc, kind)) row.place = *frame;
  row.is_loop = is_in_loop(catalog.instructions[row.pc], kind);
}

std::vector<CostRow> rows_of(const Catalog& catalog, std::span<const UseCost> uses,
                             std::span<const uint32_t> chosen, RowKind kind) {
  absl::flat_hash_map<RowKey, size_t> indices;
  std::vector<CostRow> rows;
  for (const uint32_t use : chosen) {
    CostRow& row = rows[find_or_append(indices, row_key(catalog, uses[use], kind), rows, {})];
    row.cost.add(uses[use].cost);
    row.uses.push_back(use);
  }
  for (CostRow& row : rows) {
    const UseCost& first =
        uses[std::ranges::max(row.uses, {}, [&](uint32_t use) { return rank_of(uses[use].cost); })];
    row.pc = first.pc;
    row.origin = first.origin;
    row.field = first.field;
    if (kind == RowKind::loop || kind == RowKind::function) name_code_row(row, catalog, kind);
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const CostRow& it) { return rank_of(it.cost); });
  return rows;
}

/// Code that has only samples of time gets a row without costs.
void find_rows_of_instructions(const Profile& profile, std::span<const UseCost> uses, RowKind kind,
                               CostRows& result) {
  const Catalog& catalog = profile.catalog;
  result.of_instruction.resize(catalog.instructions.size());
  absl::flat_hash_map<RowKey, size_t> indices;
  for (size_t index = 0; index < result.rows.size(); ++index) {
    indices[code_key(catalog, result.rows[index].pc, kind)] = index;
    for (const uint32_t use : result.rows[index].uses) result.of_instruction[uses[use].pc] = index;
  }
  for (const SampledPlace& place : profile.samples) {
    if (place.cpu_ns == 0 || place.loop_head == 0 || kind != RowKind::loop) continue;
    CostRow row{.pc = place.in_loop};
    name_code_row(row, catalog, kind);
    result.of_instruction[row.pc] =
        find_or_append(indices, code_key(catalog, row.pc, kind), result.rows, row);
  }
  for (const SampledPlace& place : profile.samples) {
    const auto known = indices.find(code_key(catalog, place.pc, kind));
    if (known != indices.end()) result.of_instruction[place.pc] = known->second;
  }
}

void find_callers(const Profile& profile, CostRows& result) {
  std::map<size_t, std::map<PcId, double>> calls;
  for (const SampledPlace& place : profile.samples) {
    const std::optional<size_t>& row = result.of_instruction[place.pc];
    if (row && place.own_call != place.pc && place.accesses > 0)
      calls[*row][place.own_call] += place.accesses;
  }
  for (const auto& [row, by_call] : calls) {
    result.rows[row].caller =
        std::ranges::max_element(by_call, {}, &std::pair<const PcId, double>::second)->first;
  }
}

}  // namespace

std::vector<UseCost> use_costs_of(const Profile& profile) {
  std::vector<UseCost> uses = profile.costs;
  const std::vector<double>& references = profile.references_by_pc;
  for (const PcId pc : ids_below<PcId>(profile.machine == 0 ? references.size() : 0)) {
    if (references[pc] > 0) uses.push_back({pc, kUnknownOrigin, "", {references[pc]}});
  }
  const std::vector<double> heats = profile.heat_by_pc();
  for (UseCost& use : uses)
    use.cost.hot_references =
        use.cost.references * std::min(1.0, ratio(heats[use.pc], references[use.pc]));
  return uses;
}

Cost total_of(std::span<const UseCost> uses) {
  Cost total;
  for (const UseCost& use : uses) total.add(use.cost);
  return total;
}

CostRows cost_rows(const Profile& profile, std::span<const UseCost> uses, RowKind kind) {
  std::vector<uint32_t> all(uses.size());
  std::iota(all.begin(), all.end(), 0);
  CostRows result{rows_of(profile.catalog, uses, all, kind)};
  if (kind == RowKind::loop || kind == RowKind::function) {
    find_rows_of_instructions(profile, uses, kind, result);
    find_callers(profile, result);
  }
  return result;
}

std::vector<LoopSummary> loop_summaries(const Profile& profile) {
  const std::vector<UseCost> uses = use_costs_of(profile);
  const CostRows rows = cost_rows(profile, uses, RowKind::loop);
  std::vector<LoopSummary> loops = mapped(rows.rows, [&](const CostRow& row) {
    LoopSummary loop{row};
    for (const CostRow& site : rows_of(profile.catalog, uses, row.uses, RowKind::origin))
      loop.data.emplace_back(site, rows_of(profile.catalog, uses, site.uses, RowKind::field));
    return loop;
  });
  const auto row_of = [&](PcId pc) { return rows.of_instruction[pc]; };
  for (uint32_t index = 0; index < profile.signatures.size(); ++index) {
    const auto homes = mapped(profile.signatures[index].pcs, row_of);
    const auto home = std::ranges::max(
        homes, {}, [&](const auto& row) { return std::ranges::count(homes, row); });
    if (home) loops[*home].signatures.push_back(index);
  }
  const double all_ns = profile.sampled_cpu_ns();
  for (const SampledPlace& place : profile.samples) {
    const std::optional<size_t> own = row_of(place.pc);
    const std::optional<size_t> around = place.loop_head != 0 ? row_of(place.in_loop) : own;
    if (own) loops[*own].time_share += ratio(place.cpu_ns, all_ns);
    if (around && around != own) loops[*around].time_share += ratio(place.cpu_ns, all_ns);
  }
  return loops;
}

}  // namespace refprof
