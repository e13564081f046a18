// Adds the installed allocators and huge pages for the heap to what the model has proposed.
#include "features/tune/candidates.h"

#include <filesystem>

namespace refprof {
namespace {

constexpr std::array kAllocatorFiles{"libmimalloc.so.2", "libmimalloc.so.3",
                                     "libtcmalloc_minimal.so.4", "libjemalloc.so.2"};
constexpr std::array kLibraryFolders{"/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64",
                                     "/usr/lib"};

constexpr uint8_t kHugeHeap = 1;
constexpr uint8_t kHugeLargeData = 2;
constexpr uint64_t kLeastHugeHeapBytes = 8 << 20;
/// With fewer, an allocator changes neither the time of its calls nor where many objects lie.
constexpr double kLeastAllocationsInSecond = 5000;

std::vector<std::string> installed_allocators() {
  std::vector<std::string> paths;
  for (const char* file : kAllocatorFiles) {
    for (const std::filesystem::path folder : kLibraryFolders) {
      if (std::error_code ignored; !exists(folder / file, ignored)) continue;
      paths.push_back(folder / file);
      break;
    }
  }
  return paths;
}

}  // namespace

Candidates::Candidates(const Tuning& tuning, double plain_seconds, uint64_t peak_bytes)
    : tuning_(tuning) {
  const Proposals& proposals = tuning.proposals;
  if (proposals.has_default_allocator) allocators_ = installed_allocators();
  const bool allocates_much =
      static_cast<double>(tuning.allocations) >= kLeastAllocationsInSecond * plain_seconds;
  const std::array<size_t, 4> counts{
      proposals.loops.size(), proposals.pools.size(),
      peak_bytes < kLeastHugeHeapBytes ? size_t{0}
      : proposals.large_data.empty()   ? kHugeHeap
                                       : kHugeLargeData,
      allocates_much ? allocators_.size() : std::min<size_t>(allocators_.size(), 1)};
  // Every part gets its first choice before any gets its second.
  for (size_t choice = 1; choice <= std::ranges::max(counts); ++choice) {
    for (const Part part : {kLoopsPart, kPoolsPart, kPagesPart, kAllocatorPart}) {
      if (choice <= counts[part]) singles_.push_back(only(part, choice));
    }
  }
}

std::string Candidates::name_of(const Mix& single) const {
  if (single == site_pools()) return "a pool for every site (control)";
  if (single[kLoopsPart] != 0) return tuning_.proposals.loops[single[kLoopsPart] - 1].name;
  if (single[kPoolsPart] != 0) return tuning_.proposals.pools[single[kPoolsPart] - 1].name;
  if (single[kPagesPart] != 0)
    return single[kPagesPart] == kHugeHeap ? "huge pages for the heap"
                                           : "huge pages for large data";
  return allocator_name(allocators_[single[kAllocatorPart] - 1]);
}

void Candidates::sift_loops(const Mix& single, const std::function<bool(size_t)>& is_useful) {
  std::vector<LoopSet>& sets = tuning_.proposals.loops;
  auto& at_distance = sets[single[kLoopsPart] - 1].at_distance;
  const std::vector<TunedLoop> all = at_distance[0];
  for (size_t index = 0; index < all.size(); ++index) {
    const auto is_same = [&](const TunedLoop& it) {
      return it.plan.module == all[index].plan.module && it.offset == all[index].offset;
    };
    for (std::vector<TunedLoop>& loops : at_distance) {
      if (!is_useful(index)) std::erase_if(loops, is_same);
    }
  }
  const auto is_equal = [&](const LoopSet& it) {
    return std::ranges::equal(it.at_distance[0], at_distance[0], {}, &TunedLoop::plan,
                              &TunedLoop::plan);
  };
  if (at_distance[0].empty() || (single[kLoopsPart] > 1 && is_equal(sets.front())))
    std::erase(singles_, single);
}

Tuning Candidates::tuning_of(const Mix& mix) const {
  const Proposals& proposals = tuning_.proposals;
  Tuning tuning = tuning_;
  static_cast<PoolSet&>(tuning) =
      mix[kPoolsPart] != 0 ? proposals.pools[mix[kPoolsPart] - 1] : PoolSet();
  tuning.loops.clear();
  if (mix[kLoopsPart] != 0)
    tuning.loops = proposals.loops[mix[kLoopsPart] - 1].at_distance[mix[kDistancePart]];
  if (mix[kAllocatorPart] != 0) tuning.allocator = allocators_[mix[kAllocatorPart] - 1];
  if (mix[kPagesPart] != 0) tuning.huge_pages = proposals.large_data;
  if (mix[kPagesPart] == kHugeHeap) {
    // The heap has the sites, but not the globals.
    std::erase_if(tuning.huge_pages,
                  [](const TunedPages& it) { return it.plan.kind == PlanHugePages::Kind::site; });
    tuning.huge_pages.insert(tuning.huge_pages.begin(), TunedPages());
  }
  return tuning;
}

}  // namespace refprof
