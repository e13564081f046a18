// Opens and ends each thread's stream, and finds the one prefetch array that matches it.
#include "features/simulate/stream_prefetcher.h"

#include <algorithm>

namespace refprof {

StreamPrefetcher::StreamPrefetcher(const Profile& profile, const ArrayOptions& options)
    : match_limit_(options.match_limit),
      trie_(profile),
      arrays_(options),
      tallies_(profile.signatures.size()) {}

void StreamPrefetcher::prepare(uint32_t thread, const CodeMap& code) {
  trie_.update(code);
  switch_to(thread);
}

void StreamPrefetcher::switch_to(uint32_t thread) {
  if (thread == thread_) return;
  if (thread >= waiting_.size()) waiting_.resize(thread + 1);
  std::swap(open_, waiting_[std::exchange(thread_, thread)]);
  std::swap(open_, waiting_[thread]);
  if (open_.node == 0) return;
  // The threads share the arrays, and the others may have changed them.
  open_.start = arrays_.find(open_.first_pc, open_.addresses.front());
  const size_t count = open_.start != nullptr ? open_.start->arrays.size() : 0;
  std::erase_if(open_.candidates, [&](uint32_t index) { return index >= count; });
}

/// A stream is broken off only for a start that has exactly one array, and a confident one.
bool StreamPrefetcher::is_known_start(PcId pc, uint64_t address) {
  const PrefetchArrays::Start* start = arrays_.find(pc, address);
  return start != nullptr && start->arrays.size() == 1 && start->arrays.front().confidence > 0;
}

void StreamPrefetcher::begin(PcId pc, uint64_t address) {
  open_.node = trie_.start(pc);
  open_.first_pc = pc;
  open_.start = arrays_.find(pc, address);
  for (uint32_t index = 0; open_.start != nullptr && index < open_.start->arrays.size(); ++index) {
    if (open_.start->arrays[index].confidence > 0) open_.candidates.push_back(index);
  }
  open_.is_searching = !open_.candidates.empty();
}

std::span<const uint64_t> StreamPrefetcher::narrow() {
  const size_t seen = open_.addresses.size();
  if (seen > 1) {
    std::erase_if(open_.candidates, [&](uint32_t index) {
      return !open_.start->arrays[index].has_at(seen - 1, open_.addresses.back());
    });
  }
  open_.is_searching = open_.candidates.size() > 1 && seen < match_limit_;
  if (open_.candidates.size() != 1) return {};
  const PrefetchArray& array = open_.start->arrays[open_.candidates.front()];
  return array.addresses().subspan(seen);
}

/// Arrays that are still tied count as predictions too, or two that begin alike would block each
/// other for good.
void StreamPrefetcher::end() {
  arrays_.record(open_.start, open_.first_pc,
                 std::span(open_.addresses).first(open_.signature_tally.accesses),
                 open_.candidates);
  drop();
}

void StreamPrefetcher::drop() {
  if (open_.signature_tally.accesses > 0) tallies_[open_.signature] += open_.signature_tally;
  open_.node = 0;
  open_.addresses.clear();
  open_.tally = open_.signature_tally = {};
  open_.candidates.clear();
}

void StreamPrefetcher::finish() {
  for (uint32_t thread = 0; thread < waiting_.size(); ++thread) {
    switch_to(thread);
    drop();
  }
}

}  // namespace refprof
