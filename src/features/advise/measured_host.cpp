// Keeps the figures as a list of numbers, in a file that is named after the processor.
#include "features/advise/measured_host.h"

#include <cpuid.h>

#include <filesystem>
#include <fstream>
#include <utility>

#include "analysis/machine/probe.h"
#include "base/error.h"

namespace refprof {

namespace {

/// Machines that share a home folder each get their own. Empty if there is no such folder.
std::filesystem::path figures_path(const HierarchyShape& listed) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const bool has_cache = cache != nullptr && cache[0] == '/';
  if (!has_cache && home == nullptr) return {};
  uint32_t model = 0, unused = 0;
  __get_cpuid(1, &model, &unused, &unused, &unused);
  return (has_cache ? std::filesystem::path(cache) : std::filesystem::path(home) / ".cache") /
         "refprof" / fmt::format("machine-{:x}-{}", model, listed.levels.back().size_bytes());
}

/// Calls `visit` with each figure that is measured.
void for_each_figure(HierarchyShape& machine, auto visit) {
  Delays& delays = machine.delays;
  for (Delays::ByLevel* row : {&delays.latency, &delays.occupancy, &delays.stream_occupancy,
                               &delays.page_walk, &delays.walk_occupancy})
    std::ranges::for_each(*row, visit);
  visit(delays.walk_percent_on_huge_pages);
  visit(machine.levels.back().lines);
  visit(machine.second_tlb->lines);
}

/// A coarse clock, or a cache that holds all of the probe's buffer, gives figures that are not.
bool is_plausible(const HierarchyShape& machine) {
  constexpr Picoseconds kLeastLoadPs = 300;
  constexpr Picoseconds kLeastMemoryPs = 30'000;
  const Delays& delays = machine.delays;
  const Picoseconds last_level = delays.latency[machine.levels.size() - 1];
  return delays.walk_percent_on_huge_pages <= 100 && delays.latency.front() >= kLeastLoadPs &&
         last_level >= delays.latency.front() &&
         delays.latency.back() >= std::max(kLeastMemoryPs, last_level * 3 / 2) &&
         std::min(delays.occupancy.back(), delays.stream_occupancy.back()) >= kLeastLoadPs;
}

std::optional<HierarchyShape> read_figures(const std::filesystem::path& path,
                                           const HierarchyShape& listed) {
  constexpr int64_t kLargestFigure = 1 << 24;
  HierarchyShape machine = listed;
  machine.second_tlb = CacheShape{8, 8};
  std::ifstream file(path);
  bool is_sane = true;
  for_each_figure(machine, [&](auto& figure) {
    is_sane &= file >> figure && std::cmp_greater_equal(figure, 0) && figure < kLargestFigure;
  });
  for (const CacheShape& cache : {machine.levels.back(), *machine.second_tlb})
    is_sane &= cache.lines > 0 && cache.lines % cache.ways == 0;
  return is_sane && is_plausible(machine) ? std::optional(machine) : std::nullopt;
}

}  // namespace

std::optional<HierarchyShape> measured_host() {
  const HierarchyShape listed = host_hierarchy();
  const std::filesystem::path path = figures_path(listed);
  if (std::optional<HierarchyShape> kept = read_figures(path, listed)) return kept;
  HierarchyShape machine = probe_machine(listed);
  if (!is_plausible(machine)) return {};
  std::string text;
  for_each_figure(machine, [&](auto figure) { text += fmt::format("{}\n", figure); });
  // Without a place to keep them, the next run measures again.
  std::error_code no_folder;
  std::filesystem::create_directories(path.parent_path(), no_folder);
  std::ofstream(path) << text;
  return machine;
}

}  // namespace refprof
