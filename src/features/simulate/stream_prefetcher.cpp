// Opens and ends each thread's stream, and finds the one prefetch array that matches it.
#include "features/simulate/stream_prefetcher.h"

#include <algorithm>

namespace refprof {

StreamPrefetcher::StreamPrefetcher(const Profile& profile, const ArrayOptions& options)
    : match_limit_(options.match_limit),
      max_length_(profile.options.streams.max_length),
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
  for (const uint32_t it : {std::exchange(thread_, thread), thread}) {
    std::swap(open_, waiting_[it].first);
    std::swap(signature_, waiting_[it].second);
  }
  if (open_.addresses.empty()) return;
  // The threads share the arrays, and the others may have changed them.
  open_.start = arrays_.find(open_.first_pc, open_.addresses.front());
  const size_t count = open_.start != nullptr ? open_.start->arrays.size() : 0;
  std::erase_if(open_.candidates, [&](uint32_t index) { return index >= count; });
  if (open_.candidates.empty()) open_.phase = Phase::learning;
}

void StreamPrefetcher::begin(PcId pc, uint64_t address) {
  open_.first_pc = pc;
  open_.start = arrays_.find(pc, address);
  for (uint32_t index = 0; open_.start != nullptr && index < open_.start->arrays.size(); ++index) {
    if (open_.start->arrays[index].confidence > 0) open_.candidates.push_back(index);
  }
  open_.phase = open_.candidates.empty() ? Phase::learning : Phase::searching;
}

const PrefetchArray* StreamPrefetcher::narrow() {
  const size_t seen = open_.addresses.size();
  if (seen > 1) {
    std::erase_if(open_.candidates, [&](uint32_t index) {
      return !open_.start->arrays[index].has_at(seen - 1, open_.addresses.back());
    });
  }
  if (open_.candidates.size() == 1) {
    open_.phase = Phase::following;
    return &open_.start->arrays[open_.candidates.front()];
  }
  if (open_.candidates.empty() || seen >= match_limit_) open_.phase = Phase::learning;
  return nullptr;
}

/// Arrays that are still tied count as predictions too, or two that begin alike would block each
/// other for good.
void StreamPrefetcher::end(uint64_t next) {
  const bool has_rest = open_.addresses.size() > 1;
  arrays_.record(open_.start, open_.first_pc,
                 std::span(open_.addresses).first(has_rest ? open_.addresses.size() : 0), next,
                 open_.candidates);
  open_.addresses.clear();
  open_.candidates.clear();
}

void StreamPrefetcher::end_signature() {
  if (signature_.longest_tally.accesses > 0)
    tallies_[signature_.longest] += signature_.longest_tally;
  signature_ = {};
}

void StreamPrefetcher::finish() {
  for (uint32_t thread = 0; thread < waiting_.size(); ++thread) {
    switch_to(thread);
    end_signature();
  }
}

}  // namespace refprof
