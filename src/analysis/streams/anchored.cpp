// Cuts, looks up and counts a batch of pieces in three loops, so that their cache misses overlap.
#include "analysis/streams/anchored.h"

#include "analysis/streams/wide_cuts.h"
#include "base/error.h"

namespace refprof {

AnchoredEngine::AnchoredEngine(const StreamOptions& options, const Ranks& ranks)
    : ranks_(ranks),
      shortest_(std::max(options.min_length, options.max_length / 2)),
      longest_(options.max_length) {
  REFPROF_ASSERT(shortest_ > 0 && shortest_ < longest_);
}

void AnchoredEngine::add(uint32_t thread, std::span<const Element> elements) {
  if (thread != thread_) switch_to(thread);
  // Only the pieces that begin in the elements left from the last call are cut from a copy.
  std::vector<Element>& uncut = uncut_[thread];
  const auto copied = elements.first(std::min<size_t>(elements.size(), longest_));
  uncut.insert(uncut.end(), copied.begin(), copied.end());
  cuts_.resize(std::max(cuts_.size(), (longest_ + elements.size()) / shortest_));
  std::span<const Element> rest = uncut;
  while (rest.size() > longest_) cut(rest);
  if (copied.size() < elements.size()) rest = elements.subspan(copied.size() - rest.size());
  if (has_wide_vectors() && wide::can_cut(shortest_, longest_)) cut_wide(rest);
  while (rest.size() > longest_) cut(rest);
  count_cuts();
  if (rest.data() != uncut.data()) std::ranges::copy(rest, uncut.begin());
  uncut.resize(rest.size());
}

void AnchoredEngine::add_gap(uint32_t thread) {
  if (thread != thread_) switch_to(thread);
  cut_all_that_is_left();
  pieces_.order().push_back(kGapTurn);
}

void AnchoredEngine::switch_to(uint32_t thread) {
  if (thread >= uncut_.size()) uncut_.resize(thread + 1);
  thread_ = thread;
  pieces_.order().push_back(thread_turn(thread));
}

[[gnu::always_inline]] inline void AnchoredEngine::note_cut(std::span<const Element> piece,
                                                            uint64_t print) {
  // GCC would copy a whole Cut through the stack, with loads that stall.
  Cut& cut = cuts_[cut_count_++];
  cut.start = piece.data();
  cut.print = print;
  cut.length = static_cast<uint32_t>(piece.size());
  pieces_.prefetch(print);
}

[[gnu::always_inline]] inline void AnchoredEngine::cut(std::span<const Element>& rest) {
  // The elements usually come from the other core.
  constexpr size_t kAhead = 128;
  __builtin_prefetch(rest.data() + kAhead);
  __builtin_prefetch(rest.data() + kAhead + 8);
  const auto piece = rest.first(
      rest.size() > longest_ ? ranks_.lowest(rest.data(), shortest_, longest_) : rest.size());
  note_cut(piece, local_fingerprint(piece));
  rest = rest.subspan(piece.size());
}

void AnchoredEngine::cut_wide(std::span<const Element>& rest) {
  rest = wide::cut_all(
      ranks_, rest, shortest_, longest_,
      [this](std::span<const Element> piece, uint64_t print) { note_cut(piece, print); });
}

void AnchoredEngine::count_cuts() {
  const std::span<Cut> cuts(cuts_.data(), std::exchange(cut_count_, 0));
  for (Cut& cut : cuts) {
    cut.id = pieces_.intern({cut.start, cut.length}, cut.print);
    __builtin_prefetch(&pieces_.all()[cut.id]);
  }
  for (const Cut& cut : cuts) {
    pieces_.add_count(cut.id, 1);
    pieces_.order().push_back(piece_turn(cut.id));
  }
}

void AnchoredEngine::cut_all_that_is_left() {
  std::span<const Element> rest = uncut_[thread_];
  if (!rest.empty()) cut(rest);
  count_cuts();
  uncut_[thread_].clear();
}

Pieces AnchoredEngine::finish() {
  for (uint32_t thread = 0; thread < uncut_.size(); ++thread) {
    switch_to(thread);
    cut_all_that_is_left();
  }
  return std::move(pieces_);
}

void AnchoredEngine::replace_pieces(const std::function<Pieces(Pieces)>& replace) {
  pieces_ = replace(std::exchange(pieces_, {}));
  switch_to(thread_);
}

std::vector<Element> AnchoredEngine::uncut_elements() const {
  std::vector<Element> elements;
  for (const auto& uncut : uncut_) elements.insert(elements.end(), uncut.begin(), uncut.end());
  return elements;
}

}  // namespace refprof
