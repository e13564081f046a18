// Reads the logs of a natively recorded process as one sequence, in which an allocation comes
// before any use of its block, whatever the thread.
#pragma once

#include <vector>

#include "abi/shared_memory.h"
#include "base/shared_file.h"
#include "input/record/log_decoder.h"

namespace refprof {

class LogMerger {
 public:
  LogMerger(const SharedFile& file, LogDecoder& decoder) : file_(file), decoder_(decoder) {}

  /// Delivers what is ready, and sleeps for a moment if that was little. Returns false at the end.
  bool advance();
  /// The program has written over the logs, and they end there.
  bool is_damaged() const { return is_damaged_; }

 private:
  struct Log {
    native::Area area;
    native::LogPositions* positions;
    const uint64_t* words;
    uint64_t read = 0;
    uint64_t written = 0;
    uint64_t access_offset = 0;
    uint64_t lap_bytes = 0;

    uint64_t word(uint64_t index) const { return words[(read + index) & (area.log_words - 1)]; }
    uint64_t order() const { return word(1); }
  };

  void add_log(const native::Area& area);
  /// Delivers records up to that order. Returns false if one of them must wait for another log's.
  bool take_turn(uint32_t slot, uint64_t last_order);
  void deliver_record(uint32_t slot);
  void deliver_accesses(uint32_t slot, uint64_t end);
  void sleep();

  const SharedFile& file_;
  native::Shared& shared_ = *file_.at<native::Shared>(native::kSharedOffset);
  LogDecoder& decoder_;
  /// By slot. The first is the supervisor's.
  std::vector<Log> logs_;
  std::vector<uint64_t> payload_;
  uint64_t next_ticket_ = 0;
  /// All logs were looked at after the tickets below this had been drawn.
  uint64_t horizon_ = 0;
  bool has_ended_ = false;
  bool is_damaged_ = false;
  uint64_t delivered_bytes_ = 0;
  uint64_t freed_words_ = 0;
  long sleep_us_ = 0;
};

}  // namespace refprof
