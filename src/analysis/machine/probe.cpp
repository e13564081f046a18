// Times loads from buffers of several sizes, on huge and on small pages.
#include "analysis/machine/probe.h"

#include <bit>
#include <cstring>
#include <ctime>

#include "analysis/machine/machine.h"
#include "base/cgroup.h"
#include "base/huge_pages.h"

namespace refprof {

namespace {

constexpr uint64_t kProbeLineBytes = 64;
constexpr uint64_t kLargestProbeBytes = 256 << 20;
constexpr uint64_t kProbeLoads = 1 << 16;
constexpr uint32_t kMostTlbEntries = 4096;

Picoseconds thread_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (now.tv_sec * 1'000'000'000 + now.tv_nsec) * 1000;
}

/// The first two go to the places at random.
enum class Loads : uint8_t { chained, independent, strided, in_order };

/// Loads from some places in a buffer of zeros. It goes on where it stopped, so a place comes again
/// only after all the others.
class LoadTimer {
 public:
  /// `places` is a power of two.
  LoadTimer(const PageMapping& buffer, uint64_t places, uint64_t spacing = kProbeLineBytes)
      : words_(buffer.as<const volatile uint64_t>()), places_(places), spacing_(spacing) {}

  /// Brings as many of the places into the caches as those keep.
  LoadTimer& warmed(uint64_t laps = 3) {
    run<Loads::independent>(laps * places_);
    return *this;
  }

  /// The time of a load in the best of a few tries, as other programs can only add to it.
  template <Loads kLoads>
  Picoseconds time(int tries = 4) {
    constexpr uint64_t kCount = kLoads == Loads::chained ? kProbeLoads : 4 * kProbeLoads;
    Picoseconds best = INT64_MAX;
    for (int attempt = 0; attempt < tries; ++attempt) {
      const Picoseconds start = thread_time();
      run<kLoads>(kCount);
      best = std::min(best, thread_time() - start);
    }
    return std::max<Picoseconds>(1, best / static_cast<Picoseconds>(kCount));
  }

 private:
  template <Loads kLoads>
  void run(uint64_t count) {
    const uint64_t mask = places_ - 1;
    const uint64_t words_apart = spacing_ / 8;
    const volatile uint64_t* words = words_;
    uint64_t turn = turn_;
    for (uint64_t zero = 0; count > 0; --count) {
      // Each of these meets every place once in a lap.
      turn = kLoads == Loads::in_order  ? turn + 1
             : kLoads == Loads::strided ? turn + 65
                                        : turn * 1'664'525 + 1'013'904'223;
      const volatile uint64_t* word = words + (turn & mask) * words_apart;
      // The empty asm keeps the compiler from putting more than the load into the chain.
      asm("" : "+r"(word));
      const uint64_t loaded = word[zero];
      if (kLoads == Loads::chained) zero = loaded;
    }
    turn_ = turn;
  }

  const volatile uint64_t* words_;
  uint64_t places_;
  uint64_t spacing_;
  uint64_t turn_ = 0;
};

PageMapping filled(PageMapping buffer) {
  std::memset(buffer.as<char>(), 0, buffer.bytes());
  return buffer;
}

void time_level(LoadTimer timer, size_t level, Delays& delays) {
  delays.latency[level] = timer.time<Loads::chained>();
  if (level == 0) return;
  // The second level delivers a line sooner than a random place is computed.
  delays.occupancy[level] =
      level == 1 ? timer.time<Loads::strided>() : timer.time<Loads::independent>();
  delays.stream_occupancy[level] = std::min(delays.occupancy[level], timer.time<Loads::in_order>());
}

void probe_caches(HierarchyShape& machine, const PageMapping& buffer, uint64_t bytes) {
  const auto timer_for = [&](uint64_t size) {
    return LoadTimer(buffer, std::bit_floor(std::min(size, bytes)) / kProbeLineBytes).warmed();
  };
  Delays& delays = machine.delays;
  std::vector<CacheShape>& levels = machine.levels;
  time_level(LoadTimer(buffer, bytes / kProbeLineBytes).warmed(1), kMemory, delays);
  time_level(timer_for(levels[0].size_bytes() / 2), 0, delays);
  for (size_t level = 1; level < levels.size(); ++level) {
    const uint64_t size = std::min(4 * levels[level - 1].size_bytes(), levels[level].size_bytes());
    time_level(timer_for(size), level, delays);
  }
  if (levels.size() < 3) return;
  // A shared level keeps half of its size in the model, so it gets twice what stayed in it here.
  CacheShape& last = levels.back();
  const Picoseconds halfway = (delays.latency[levels.size() - 1] + delays.latency[kMemory]) / 2;
  uint64_t size = std::bit_floor(4 * levels[levels.size() - 2].size_bytes());
  while (size < std::min(bytes / 4, last.size_bytes()) &&
         timer_for(size).time<Loads::chained>() < halfway)
    size *= 2;
  const uint64_t lines = std::min<uint64_t>(last.lines, size / last.line_bytes);
  last.lines = static_cast<uint32_t>(std::max<uint64_t>(lines / last.ways, 1) * last.ways);
}

/// The timers take turns, so that a busy moment of the machine does not pass for a difference.
template <Loads kLoads, size_t kCount>
std::array<Picoseconds, kCount> time_in_turns(std::array<LoadTimer, kCount> timers, int rounds) {
  std::array<Picoseconds, kCount> best{};
  best.fill(INT64_MAX);
  for (int round = 0; round < rounds; ++round) {
    for (size_t at = 0; at < kCount; ++at)
      best[at] = std::min(best[at], timers[at].template time<kLoads>(1));
  }
  return best;
}

/// Few enough lines that they stay in a cache, each on a page of its own.
LoadTimer one_line_a_page(const PageMapping& buffer, uint64_t pages) {
  return LoadTimer(buffer, pages, kSmallPageBytes + kProbeLineBytes).warmed();
}

uint32_t tlb_entries(const PageMapping& small) {
  const auto latency_at = [&](uint64_t count) {
    return one_line_a_page(small, count).time<Loads::chained>(16);
  };
  uint32_t pages = 1024;
  const Picoseconds halfway = (latency_at(pages / 2) + latency_at(2 * kMostTlbEntries)) / 2;
  while (pages < kMostTlbEntries && latency_at(2 * pages) < halfway) pages *= 2;
  return pages;
}

void probe_pages(HierarchyShape& machine, const PageMapping& huge, uint64_t bytes) {
  const PageMapping small = filled(PageMapping::sparse(bytes));
  machine.second_tlb = CacheShape{tlb_entries(small), 8, kSmallPageBytes};
  Delays& delays = machine.delays;
  constexpr uint64_t kPages = 2 * kMostTlbEntries;
  const auto [on_small, on_huge, on_few] = time_in_turns<Loads::chained>(
      std::array{one_line_a_page(small, kPages), one_line_a_page(huge, kPages),
                 LoadTimer(huge, kPages).warmed()},
      16);
  const Picoseconds near_walk = std::max(on_small - on_few, delays.latency[0]);
  delays.walk_percent_on_huge_pages =
      std::clamp<int64_t>(100 * (on_huge - on_few) / near_walk, 0, 95);

  const std::array everywhere{LoadTimer(small, bytes / kProbeLineBytes),
                              LoadTimer(huge, bytes / kProbeLineBytes)};
  const auto [far_on_small, far_on_huge] = time_in_turns<Loads::chained>(everywhere, 8);
  const Picoseconds far_walk = std::min(
      std::max((far_on_small - far_on_huge) * 100 / (100 - delays.walk_percent_on_huge_pages),
               near_walk),
      far_on_small / 2);
  delays.latency[kMemory] = std::min(far_on_huge, far_on_small - far_walk);
  // The model loads a page's entry from a cache, and the rest is the walk.
  const size_t last = machine.levels.size() - 1;
  delays.page_walk.fill(std::max<Picoseconds>(far_walk - delays.latency[last], 0));
  delays.page_walk[1] =
      std::max<Picoseconds>(near_walk - delays.latency[std::min<size_t>(last, 1)], 0);

  const auto [apart_on_small, apart_on_huge] = time_in_turns<Loads::independent>(everywhere, 4);
  const Picoseconds near = one_line_a_page(small, kPages).time<Loads::independent>();
  // If walks do not slow loads from memory, those say nothing of them.
  delays.walk_occupancy.fill(10 * apart_on_small > 12 * apart_on_huge ? apart_on_small : near);
  delays.walk_occupancy[1] = near;
}

}  // namespace

HierarchyShape probe_machine(HierarchyShape listed) {
  const uint64_t bytes = std::bit_floor(std::clamp<uint64_t>(
      cgroup_memory_limit().value_or(UINT64_MAX) / 8, 64 << 20, kLargestProbeBytes));
  const PageMapping huge = filled(PageMapping(bytes));
  probe_caches(listed, huge, bytes);
  probe_pages(listed, huge, bytes);
  return listed;
}

}  // namespace refprof
