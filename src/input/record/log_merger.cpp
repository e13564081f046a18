// Merges by the records' orders, and checks all that it reads: the program can write there.
#include "input/record/log_merger.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <queue>

namespace refprof {
namespace {

using native::RecordKind;

/// Threads whose records have the same order ran side by side, and take turns of this length.
constexpr uint64_t kTurnBytes = 4096 * sizeof(Access);
/// Reading close behind the program would take the cache lines that it writes away from it.
constexpr uint64_t kBusyRoundBytes = 256 << 10;

}  // namespace

void LogMerger::add_log(const native::Area& area) {
  logs_.push_back({area, &file_.at<native::ThreadState>(area.offset)->positions,
                   file_.at<uint64_t>(area.log_offset())});
}

bool LogMerger::advance() {
  has_ended_ = shared_.has_lost_supervisor() || shared_.has_ended;
  horizon_ = shared_.tickets;
  if (logs_.empty()) add_log(native::kSupervisorArea);
  while (logs_.size() < std::min(shared_.slot_count.load(), native::kMaxSlots))
    add_log(native::area_of(static_cast<uint32_t>(logs_.size())));

  // Each entry is an order, a number for its turn, and a slot.
  using Entry = std::tuple<uint64_t, uint64_t, uint32_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> waiting;
  uint64_t turns = 0;
  const auto enqueue = [&](uint32_t slot) {
    if (logs_[slot].read < logs_[slot].written) waiting.emplace(logs_[slot].order(), turns++, slot);
  };
  for (uint32_t slot = 0; slot < logs_.size(); ++slot) {
    Log& log = logs_[slot];
    log.written = log.positions->written_words;
    is_damaged_ |= log.written - log.read > log.area.log_words;
    enqueue(slot);
  }
  delivered_bytes_ = 0;
  for (bool is_ready = true; is_ready && !waiting.empty() && !is_damaged_;) {
    const uint32_t slot = std::get<2>(waiting.top());
    waiting.pop();
    is_ready = take_turn(slot, waiting.empty() ? UINT64_MAX : std::get<0>(waiting.top()));
    enqueue(slot);
    if (!decoder_.wants_more()) return false;
  }
  if (has_ended_ || is_damaged_) return false;
  if (delivered_bytes_ < kBusyRoundBytes) sleep();
  return true;
}

bool LogMerger::take_turn(uint32_t slot, uint64_t last_order) {
  Log& log = logs_[slot];
  bool is_ready = true;
  for (const uint64_t turn_end = delivered_bytes_ + kTurnBytes;
       log.read < log.written && delivered_bytes_ < turn_end && !is_damaged_;) {
    const uint64_t order = log.order();
    if (order > last_order) break;
    const bool has_ticket = order % 2 == 1;
    // A thread that was killed may have drawn a ticket and not used it.
    is_ready = has_ended_ || (order / 2 <= next_ticket_ && (!has_ticket || order / 2 < horizon_));
    if (!is_ready) break;
    next_ticket_ += has_ticket ? 1 : 0;
    deliver_record(slot);
  }
  log.positions->read_words.store(log.read, std::memory_order_release);
  log.positions->read_access_bytes.store(log.lap_bytes + log.access_offset,
                                         std::memory_order_release);
  constexpr uint64_t kFreedWords = 1 << 17;
  for (; slot == 0 && log.read - freed_words_ >= kFreedWords; freed_words_ += kFreedWords) {
    madvise(const_cast<uint64_t*>(log.words) + freed_words_ % log.area.log_words, kFreedWords * 8,
            MADV_REMOVE);
  }
  return is_ready;
}

void LogMerger::deliver_record(uint32_t slot) {
  Log& log = logs_[slot];
  const uint64_t header = log.word(0);
  const auto kind = static_cast<RecordKind>(header);
  payload_.resize(static_cast<uint16_t>(header >> 16));
  for (size_t index = 0; index < payload_.size(); ++index)
    payload_[index] = log.word(native::kHeaderWords + index);
  log.read += native::kHeaderWords + payload_.size();
  delivered_bytes_ += 8 * (native::kHeaderWords + payload_.size());
  is_damaged_ |= log.read > log.written;

  if (slot != 0) deliver_accesses(slot, header >> 32);
  if (kind == RecordKind::wrap) {
    log.access_offset = 0;
    log.lap_bytes += log.area.access_bytes;
  }
  if (kind == RecordKind::thread_end && payload_.size() == 2 && payload_[0] - 1 < logs_.size() - 1)
    deliver_accesses(static_cast<uint32_t>(payload_[0]), payload_[1]);
  is_damaged_ = is_damaged_ || !decoder_.on_record(slot, kind, payload_);
}

void LogMerger::deliver_accesses(uint32_t slot, uint64_t end) {
  Log& log = logs_[slot];
  if (end == log.access_offset) return;
  is_damaged_ |=
      end < log.access_offset || end > log.area.access_bytes || end % sizeof(Access) != 0;
  if (is_damaged_) return;
  const uint64_t start = std::exchange(log.access_offset, end);
  delivered_bytes_ += end - start;
  decoder_.on_accesses(slot, {file_.at<const Access>(log.area.accesses_offset() + start),
                              (end - start) / sizeof(Access)});
}

/// A thread wakes the reader when its ring is filling up.
void LogMerger::sleep() {
  constexpr long kShortestUs = 500;
  constexpr long kLongestUs = 8000;
  sleep_us_ =
      delivered_bytes_ > 0 ? kShortestUs : std::clamp(2 * sleep_us_, kShortestUs, kLongestUs);
  const timespec longest{0, sleep_us_ * 1000};
  shared_.reader_sleeps = 1;
  if (!shared_.has_ended) syscall(SYS_futex, &shared_.reader_sleeps, FUTEX_WAIT, 1, &longest);
  shared_.reader_sleeps = 0;
}

}  // namespace refprof
