// Reads a file of binary records of one size.
#pragma once

#include "input/foreign/trace_builder.h"
#include "input/foreign/unpacked_input.h"

namespace refprof {

class RecordReader {
 public:
  RecordReader(UnpackedInput& input, size_t record_bytes)
      : input_(input), record_bytes_(record_bytes) {}

  /// Returns the next record, which is valid until the next call, or null at the end.
  const char* next() {
    if (at_ == block_.size()) {
      bytes_before_ += std::exchange(at_, 0);
      block_ = input_.read(kInputBlockBytes - kInputBlockBytes % record_bytes_);
    }
    latest_ = bytes_before_ + at_;
    if (block_.size() - at_ < record_bytes_) return nullptr;
    return block_.data() + std::exchange(at_, at_ + record_bytes_);
  }

  /// After the last record, reports whether the file was cut short.
  void note_any_cut(TraceBuilder& trace) const {
    if (input_.is_cut()) trace.note_cut(place(), "its compressed data ends early");
    if (at_ != block_.size()) trace.note_cut(place(), "it ends inside a record");
  }

  std::string place() const { return fmt::format("{}: byte {}", input_.name(), latest_); }

 private:
  UnpackedInput& input_;
  size_t record_bytes_;
  std::string block_;
  size_t at_ = 0;
  uint64_t bytes_before_ = 0;
  uint64_t latest_ = 0;
};

}  // namespace refprof
