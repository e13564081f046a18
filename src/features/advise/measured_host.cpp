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
  for (Delays::ByLevel* row : {&delays.latency, &delays.occupancy, &delays.stream_occupancy, &delays.walk_occupancy})
    std::ranges::for_each(*row, visit);
  visit(delays.page_walk);
  visit(machine.levels.back().lines);
  visit(machine.second_tlb->lines);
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
  return is_sane && machine.delays.occupancy.back() > 0 ? std::optional(machine) : std::nullopt;
}

}  // namespace

HierarchyShape measured_host() {
  const HierarchyShape listed = host_hierarchy();
  const std::filesystem::path path = figures_path(listed);
  if (const std::optional<HierarchyShape> kept = read_figures(path, listed)) return *kept;
  HierarchyShape machine = probe_machine(listed);
  std::string text;
  for_each_figure(machine, [&](auto figure) { text += fmt::format("{}\n", figure); });
  // Without a place to keep them, the next run measures again.
  std::error_code no_folder;
  std::filesystem::create_directories(path.parent_path(), no_folder);
  std::ofstream(path) << text;
  return machine;
}

}  // namespace refprof
