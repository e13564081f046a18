// structures MODE SIZE ROUNDS [fixed]: data structures, each with the change that `advise` gives
// it.
//
//   records    sums an array of structs with padding     pack
//   counters   two threads count, side by side           pad
//   total      two threads count in one place            none: the sharing is true
//   search     looks up random keys in a std::map        container
//   queue      sums a std::list                          container

#include <array>
#include <atomic>
#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <vector>

#include "../layouts/support.h"

struct Reading {
  char unit;
  double value;
  char quality;
  long time;
  short sensor;
};

struct PackedReading {
  double value;
  long time;
  short sensor;
  char unit;
  char quality;
};

template <typename Record>
[[gnu::noinline]] long sum_records(long size, long rounds) {
  std::vector<Record> records(size);
  std::vector<Record> spare(size);
  long sum = 0;
  for (long round = 0; round < rounds; ++round) {
    spare = records;
    for (Record& it : spare) sum += it.unit + it.quality + it.sensor + ++it.time + (it.value > 0);
    records.swap(spare);
  }
  return sum;
}

struct Counter {
  std::atomic<long> hits;
};

struct alignas(64) PaddedCounter {
  std::atomic<long> hits;
};

/// The threads meet after each round, so they are sure to run at the same time.
template <typename Tally>
long count_in_threads(long size, long rounds, size_t second) {
  alignas(64) static std::array<Tally, 2> tallies;
  std::barrier meeting(2);
  const auto count = [&](Tally& tally) {
    for (long round = 0; round < rounds; ++round) {
      for (long left = size; left > 0; --left) ++tally.hits;
      meeting.arrive_and_wait();
    }
  };
  std::thread other(count, std::ref(tallies[second]));
  count(tallies[0]);
  other.join();
  return tallies[0].hits + tallies[1].hits;
}

template <typename Prices>
[[gnu::noinline]] long search(long size, long rounds) {
  Prices prices;
  for (long key = 0; key < size; ++key) prices[key * 7919 % size] = key;
  long sum = 0;
  for (long left = size * rounds; left > 0; --left) {
    const auto found = prices.find(static_cast<long>(next_random() % size));
    if (found != prices.end()) sum += found->second;
  }
  return sum;
}

template <typename Queue>
[[gnu::noinline]] long sum_queues(long size, long rounds) {
  std::array<Queue, 16> queues;
  for (long item = 0; item < size; ++item) queues[next_random() % queues.size()].push_back(item);
  long sum = 0;
  for (long round = 0; round < rounds; ++round) {
    for (const Queue& queue : queues) {
      for (const long item : queue) sum += item ^ round;
    }
  }
  return sum;
}

long work(std::string_view mode, long size, long rounds, bool is_fixed) {
  if (mode == "records")
    return (is_fixed ? sum_records<PackedReading> : sum_records<Reading>)(size, rounds);
  if (mode == "search")
    return (is_fixed ? search<std::unordered_map<long, long>>
                     : search<std::map<long, long>>)(size, rounds);
  if (mode == "queue")
    return (is_fixed ? sum_queues<std::vector<long>> : sum_queues<std::list<long>>)(size, rounds);
  return (is_fixed ? count_in_threads<PaddedCounter>
                   : count_in_threads<Counter>)(size, rounds, mode == "total" ? 0 : 1);
}

int main(int argc, char** argv) {
  if (argc < 4 || std::atol(argv[2]) < 1) {
    std::fprintf(stderr, "usage: %s records|counters|total|search|queue SIZE ROUNDS [fixed]\n",
                 argv[0]);
    return 2;
  }
  std::printf("%ld\n", work(argv[1], std::atol(argv[2]), std::atol(argv[3]), argc > 4));
}
