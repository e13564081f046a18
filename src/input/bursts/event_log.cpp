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
  return start + (2 * pool + uint64_t{in_pool}) * kGoldenRatio;
}

}  // namespace

struct [[gnu::may_alias]] EventLog::Entry {
  enum Kind : uint32_t { kAllocation, kFree, kLasting };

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
  bool has_hints : 1;
  bool in_pool : 1;
  bool inherited : 1;
  bool by_private_call : 1;
  bool keeps_inner : 1;
  /// Other blocks depend on it, so it is never forgotten.
  bool is_pinned : 1;

  size_t words() const { return sizeof(Entry) / sizeof(uint64_t) + std::popcount(unusual); }
};

EventLog::Entry& EventLog::entry_at(size_t word) { return reinterpret_cast<Entry&>(words_[word]); }

EventLog::Entry& EventLog::append(const Entry& entry) {
  if (used_words_ + entry.words() > words_.size()) words_.extend(kPieceWords);
  return entry_at(std::exchange(used_words_, used_words_ + entry.words())) = entry;
}

void EventLog::add(uint64_t position, const Allocation& block) {
  if (block.call_stack >= usual_details_.size()) {
    fail("an allocation names call stack {}, which is not defined", block.call_stack);
  }
  if (block.replaces != 0) end_block(position, key_of(block.replaces, block.in_pool, block.pool));
  const uint64_t key = key_of(block.start, block.in_pool, block.pool);
  if (!live_.try_emplace(key, used_words_).second) {
    // The free of the block that was here was missed.
    add(position, Free{block.start, block.in_pool, block.pool});
    live_[key] = used_words_;
  }

  Details details{};
  std::copy_n(block.hints.begin(), std::min(block.hints.size(), kPoolDetail), details.begin());
  details[kPoolDetail] = block.pool;
  details[kReplacesDetail] = block.replaces;
  std::optional<Details>& usual = usual_details_[block.call_stack];
  if (!usual) usual = details;
  uint32_t unusual = 0;
  for (size_t at = 0; at < details.size(); ++at) {
    unusual |= uint32_t{details[at] != (*usual)[at]} << at;
  }
  Entry& entry = append({.born = position,
                         .ended = kStillLive,
                         .start = block.start,
                         .size_bytes = block.size_bytes,
                         .number = block.call_stack,
                         .kind = Entry::kAllocation,
                         .unusual = unusual & ((1U << Details().size()) - 1),
                         .has_hints = !block.hints.empty(),
                         .in_pool = block.in_pool,
                         .inherited = block.inherited,
                         .by_private_call = block.by_private_call,
                         .is_pinned = block.replaces != 0});
  for (auto* out = reinterpret_cast<uint64_t*>(&entry + 1); unusual != 0; unusual &= unusual - 1) {
    *out++ = details[std::countr_zero(unusual)];
  }
}

const EventLog::Entry* EventLog::end_block(uint64_t position, uint64_t key) {
  const auto live = live_.find(key);
  if (live == live_.end()) return nullptr;
  Entry& entry = entry_at(live->second);
  live_.erase(live);
  entry.ended = position;
  ++ended_blocks_;
  return &entry;
}

void EventLog::add(uint64_t position, const Free& block) {
  const Entry* allocation = end_block(position, key_of(block.start, block.in_pool, block.pool));
  if (allocation == nullptr) return;
  append({.born = allocation->born,
          .ended = position,
          .start = block.start,
          .number = block.pool,
          .kind = Entry::kFree,
          .in_pool = block.in_pool,
          .keeps_inner = block.keeps_inner,
          .is_pinned = allocation->is_pinned});
}

void EventLog::add_lasting(uint64_t position, const Event& event) {
  if (std::holds_alternative<CallStack>(event)) {
    usual_details_.emplace_back();
    omitted_.emplace_back();
  }
  append({.born = position,
          .number = static_cast<uint32_t>(lasting_.size()),
          .kind = Entry::kLasting,
          .is_pinned = true});
  lasting_.push_back(event);
}

void EventLog::forget_unseen(const BurstReservoir& reservoir) {
  size_t kept_words = 0;
  Allocation block;
  for (size_t at = 0, words = 0; at < used_words_; at += words) {
    const Entry& entry = entry_at(at);
    words = entry.words();
    const bool is_live = entry.ended == kStillLive;
    if (!is_live && !entry.is_pinned && !reservoir.overlaps(entry.born, entry.ended)) {
      if (entry.kind != Entry::kAllocation) continue;
      ++omitted_[entry.number].allocations;
      omitted_[entry.number].bytes += entry.size_bytes;
      --ended_blocks_;
      continue;
    }
    if (kept_words != at) {
      if (is_live) {
        expand(entry, false, block);
        live_[key_of(block.start, block.in_pool, block.pool)] = kept_words;
      }
      std::memmove(&words_[kept_words], &words_[at], words * sizeof(uint64_t));
    }
    kept_words += words;
  }
  used_words_ = kept_words;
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
      } else {
        receive(entry.born, lasting_[entry.number]);
      }
    }
  }
}

}  // namespace refprof
