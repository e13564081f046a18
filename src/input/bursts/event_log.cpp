// Packs allocations and frees into one row of words, which is compacted in place.
#include "input/bursts/event_log.h"

#include <bit>
#include <cstring>

#include "base/bytes.h"
#include "base/numbers.h"

namespace refprof {

namespace {

constexpr uint64_t kStillLive = UINT64_MAX;
constexpr size_t kPoolDetail = pools::kHintNames.size();
constexpr size_t kReplacesDetail = kPoolDetail + 1;
constexpr size_t kPieceWords = 1 << 15;

/// Objects of two pools may begin at one address.
uint64_t key_of(uint64_t start, bool in_pool, uint64_t pool) {
  return in_pool ? start + (pool + 1) * kGoldenRatio : start;
}

}  // namespace

struct [[gnu::may_alias]] EventLog::Entry {
  enum Kind : uint32_t { kAllocation, kFree, kLasting, kOmitted };

  /// The block lives from the first of these positions up to the second.
  uint64_t born;
  uint64_t ended;
  uint64_t start;
  uint64_t size_bytes;
  /// An allocation's call stack, a free's pool, or an index into `lasting_`.
  uint32_t number;
  Kind kind : 2;
  /// A bit for each word of Details that follows the entry.
  uint32_t unusual : 18;
  uint32_t unusual_count : 5;
  bool has_hints : 1;
  bool in_pool : 1;
  bool inherited : 1;
  bool by_private_call : 1;
  bool keeps_inner : 1;
  /// Other blocks depend on it, so it is never forgotten.
  bool is_pinned : 1;

  size_t words() const { return sizeof(Entry) / sizeof(uint64_t) + unusual_count; }
};

EventLog::Entry& EventLog::entry_at(size_t word) { return reinterpret_cast<Entry&>(words_[word]); }

EventLog::Entry& EventLog::append(const Entry& entry) {
  if (std::exchange(latest_position_, reservoir_.position()) != reservoir_.position()) {
    first_young_word_ = used_words_;
    omitted_young_words_ = 0;
  }
  if (used_words_ + entry.words() > words_.size()) words_.extend(kPieceWords);
  return entry_at(std::exchange(used_words_, used_words_ + entry.words())) = entry;
}

void EventLog::add(const Allocation& block) {
  if (block.call_stack >= usual_details_.size()) {
    fail("an allocation names call stack {}, which is not defined", block.call_stack);
  }
  if (block.replaces != 0) end_block(key_of(block.replaces, block.in_pool, block.pool));
  const uint64_t key = key_of(block.start, block.in_pool, block.pool);
  if (!live_.try_emplace(key, used_words_).second) {
    // The free of the block that was here was missed.
    add(Free{block.start, block.in_pool, block.pool});
    live_[key] = used_words_;
  }

  Details details{};
  std::copy_n(block.hints.begin(), std::min(block.hints.size(), kPoolDetail), details.begin());
  details[kPoolDetail] = block.pool;
  details[kReplacesDetail] = block.replaces;
  std::optional<Details>& usual = usual_details_[block.call_stack];
  if (!usual) usual = details;
  Details differing;
  uint32_t unusual = 0;
  uint32_t count = 0;
  for (size_t at = 0; at < details.size(); ++at) {
    const uint32_t differs = details[at] != (*usual)[at] ? 1 : 0;
    differing[count] = details[at];
    count += differs;
    unusual |= differs << at;
  }
  ++blocks_;
  most_live_blocks_ = std::max(most_live_blocks_, live_.size());
  Entry& entry = append({.born = reservoir_.position(),
                         .ended = kStillLive,
                         .start = block.start,
                         .size_bytes = block.size_bytes,
                         .number = block.call_stack,
                         .kind = Entry::kAllocation,
                         .unusual = unusual & ((1U << Details().size()) - 1),
                         .unusual_count = count & 31,
                         .has_hints = !block.hints.empty(),
                         .in_pool = block.in_pool,
                         .inherited = block.inherited,
                         .by_private_call = block.by_private_call,
                         .is_pinned = block.replaces != 0});
  std::copy_n(differing.begin(), count, reinterpret_cast<uint64_t*>(&entry + 1));
}

EventLog::Entry* EventLog::end_block(uint64_t key) {
  const auto live = live_.find(key);
  if (live == live_.end()) return nullptr;
  Entry& entry = entry_at(live->second);
  live_.erase(live);
  entry.ended = reservoir_.position();
  return &entry;
}

void EventLog::add(const Free& block) {
  Entry* allocation = end_block(key_of(block.start, block.in_pool, block.pool));
  if (allocation == nullptr) return;
  if (allocation->born == allocation->ended && !allocation->is_pinned && !reservoir_.is_whole()) {
    omit(*allocation);
    omitted_young_words_ += allocation->words();
    if (omitted_young_words_ > kPieceWords + (used_words_ - first_young_word_) / 2) {
      compact_from(first_young_word_);
    }
    return;
  }
  append({.born = allocation->born,
          .ended = allocation->ended,
          .start = block.start,
          .number = block.pool,
          .kind = Entry::kFree,
          .in_pool = block.in_pool,
          .keeps_inner = block.keeps_inner,
          .is_pinned = allocation->is_pinned});
}

void EventLog::add_lasting(const Event& event) {
  if (std::holds_alternative<CallStack>(event)) {
    usual_details_.emplace_back();
    omitted_.emplace_back();
  }
  append({.born = reservoir_.position(),
          .number = static_cast<uint32_t>(lasting_.size()),
          .kind = Entry::kLasting,
          .is_pinned = true});
  lasting_.push_back(event);
}

void EventLog::omit(Entry& allocation) {
  ++omitted_[allocation.number].allocations;
  omitted_[allocation.number].bytes += allocation.size_bytes;
  --blocks_;
  allocation.kind = Entry::kOmitted;
}

/// An allocation and its free must be forgotten together, so only a turn over all does that.
void EventLog::compact_from(size_t word) {
  size_t kept_words = word;
  Allocation block;
  for (size_t at = word, words = 0; at < used_words_; at += words) {
    Entry& entry = entry_at(at);
    words = entry.words();
    if (entry.kind == Entry::kOmitted) continue;
    const bool is_live = entry.ended == kStillLive;
    if (word == 0 && !is_live && !entry.is_pinned &&
        !reservoir_.overlaps(entry.born, entry.ended)) {
      if (entry.kind == Entry::kAllocation) omit(entry);
      continue;
    }
    if (kept_words != at) {
      if (is_live) {
        if (entry.in_pool) expand(entry, false, block);
        live_[key_of(entry.start, entry.in_pool, block.pool)] = kept_words;
      }
      std::memmove(&words_[kept_words], &words_[at], words * sizeof(uint64_t));
    }
    kept_words += words;
  }
  used_words_ = kept_words;
  if (word == 0) first_young_word_ = used_words_;
  omitted_young_words_ = 0;
}

void EventLog::finish() {
  live_ = {};
  file_ = File::scratch();
  for (size_t first = 0, end = 0; first < used_words_; first = end) {
    while (end < std::min(used_words_, first + kPieceWords)) end += entry_at(end).words();
    file_->write(bytes_of(std::span<const uint64_t>(&words_[first], end - first)));
    piece_words_.push_back(end - first);
  }
  words_ = {};
}

void EventLog::expand(const Entry& entry, bool with_registers, Allocation& block) const {
  Details details = *usual_details_[entry.number];
  const auto* in = reinterpret_cast<const uint64_t*>(&entry + 1);
  for (uint32_t unusual = entry.unusual; unusual != 0; unusual &= unusual - 1) {
    details[std::countr_zero(unusual)] = *in++;
  }
  block.start = entry.start;
  block.size_bytes = entry.size_bytes;
  block.call_stack = entry.number;
  block.hints.assign(details.begin(),
                     details.begin() + (with_registers && entry.has_hints ? kPoolDetail : 0));
  block.in_pool = entry.in_pool;
  block.inherited = entry.inherited;
  block.pool = static_cast<uint32_t>(details[kPoolDetail]);
  block.replaces = details[kReplacesDetail];
  block.by_private_call = entry.by_private_call;
}

void EventLog::play(bool with_registers, const Receiver& receive) {
  file_->rewind();
  // It is reused, with the memory of its hints.
  Event allocation = Allocation();
  for (const size_t words : piece_words_) {
    const std::string piece = file_->read(words * sizeof(uint64_t));
    REFPROF_ASSERT(piece.size() == words * sizeof(uint64_t));
    for (size_t at = 0; at < piece.size();) {
      const auto& entry = reinterpret_cast<const Entry&>(piece[at]);
      at += entry.words() * sizeof(uint64_t);
      if (entry.kind == Entry::kAllocation) {
        expand(entry, with_registers, std::get<Allocation>(allocation));
        receive(entry.born, allocation);
      } else if (entry.kind == Entry::kFree) {
        receive(entry.ended, Free{entry.start, entry.in_pool, entry.number, entry.keeps_inner});
      } else if (entry.kind == Entry::kLasting) {
        receive(entry.born, lasting_[entry.number]);
      }
    }
  }
}

}  // namespace refprof
