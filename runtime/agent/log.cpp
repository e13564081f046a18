// Writes a thread's log and ring of accesses, and waits for the reader when either is full.
#include "agent.h"

namespace refprof::native {
namespace {

constexpr uint64_t kStepBytes = kStepAccesses * kRingAccessBytes;

uint64_t ring_of(const ThreadState& thread, const Area& area) {
  return thread.self + (area.accesses_offset() - area.offset);
}

/// Returns false if nothing will be read any more.
template <typename HasRoom>
bool wait_until(ThreadState& thread, HasRoom has_room) {
  Shared& shared = *thread.shared;
  while (!has_room()) {
    if (shared.is_ending || shared.has_lost_supervisor()) return false;
    thread.step_start_ticks = 0;
    wake(shared.reader_sleeps);
    sleep_on(thread.asking, ThreadState::kAnswered, 1000);
  }
  return true;
}

/// Returns false if there is no room.
bool make_room(ThreadState& thread, const Area& area) {
  constexpr uint64_t kRoom = kStepBytes + kAccessSlackBytes;
  if (thread.announced + kRoom > area.access_bytes) {
    log(thread, RecordKind::wrap, Ordering::before_next_ticket, {});
    // The thread may be killed while it waits, and the supervisor then announces up to the cursor.
    if (thread.is_recording) thread.cursor = thread.step_start = ring_of(thread, area);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread.announced = 0;
    thread.lap_bytes += area.access_bytes;
  }
  const auto unread_bytes = [&] {
    return thread.lap_bytes + thread.announced - thread.positions.read_access_bytes;
  };
  if (unread_bytes() > area.access_bytes / 4) wake(thread.shared->reader_sleeps);
  return wait_until(thread, [&] { return unread_bytes() + kRoom <= area.access_bytes; });
}

}  // namespace

void log(ThreadState& thread, RecordKind kind, Ordering ordering,
         std::initializer_list<uint64_t> words, const uint64_t* rest, uint64_t rest_words) {
  const Area area = area_of(thread.slot);
  LogPositions& positions = thread.positions;
  uint64_t next = positions.written_words.load(std::memory_order_relaxed);
  const uint64_t payload_words = words.size() + rest_words;
  const uint64_t end = next + kHeaderWords + payload_words;
  if (!wait_until(thread, [&] { return end - positions.read_words <= area.log_words; })) return;

  if (thread.is_recording) thread.announced = thread.cursor - ring_of(thread, area);
  std::atomic<uint64_t>& tickets = thread.shared->tickets;
  uint64_t* const ring = &at<uint64_t>(thread.self + Area::kStateBytes);
  const auto put = [&](uint64_t word) { ring[next++ & (area.log_words - 1)] = word; };
  put(static_cast<uint64_t>(kind) | payload_words << 16 | thread.announced << 32);
  put(ordering == Ordering::by_ticket && has_had_company(thread) ? 2 * tickets++ + 1 : 2 * tickets);
  for (const uint64_t word : words) put(word);
  for (uint64_t index = 0; index < rest_words; ++index) put(rest[index]);
  positions.written_words.store(end, std::memory_order_release);
}

void announce_accesses(ThreadState& thread) {
  if (thread.is_recording &&
      thread.cursor != ring_of(thread, area_of(thread.slot)) + thread.announced) {
    log(thread, RecordKind::accesses, Ordering::before_next_ticket, {});
  }
}

void begin_step(ThreadState& thread, bool records) {
  const Area area = area_of(thread.slot);
  announce_accesses(thread);
  records = records && make_room(thread, area);
  thread.is_recording.store(records, std::memory_order_release);
  thread.cursor =
      records ? ring_of(thread, area) + thread.announced : address_of(thread.discarded.data());
  thread.limit =
      thread.cursor + (records ? kStepBytes : thread.discarded.size() - kAccessSlackBytes);
  thread.minus_limit = -thread.limit;
  thread.step_start = thread.cursor;
  thread.step_start_ticks = 0;
  if (!records || !thread.shared->has_bursts) return;
  // The first touch of a page is slow, and no part of the program's pace.
  for (uint64_t place = thread.cursor; thread.lap_bytes == 0 && place < thread.cursor + kStepBytes;
       place += 4096)
    at<volatile char>(place) = 0;
  thread.step_start_ticks = __builtin_ia32_rdtsc();
}

void add_access(ThreadState& thread, uint32_t point, uint64_t address) {
  at<uint32_t>(thread.cursor) = point;
  at<uint64_t>(thread.cursor + 4) = address;
  thread.cursor += kRingAccessBytes;
}

}  // namespace refprof::native
