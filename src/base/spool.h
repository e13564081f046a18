// A sequence that is written, then read in order. Only its tail stays in memory: the rest is
// compressed into a temporary file.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/file.h"

namespace refprof {

template <typename T>
class Spool {
  static_assert(std::has_unique_object_representations_v<T>);

 public:
  void push_back(const T& item) {
    if (size_ == tail_.size()) make_room();
    tail_[size_++] = item;
  }

  /// Calls `visit` with spans that together are the sequence.
  template <typename Visit>
  void read(Visit visit) {
    if (file_) {
      file_->rewind();
      std::vector<T> block(kBlockItems);
      for (const size_t frame_bytes : frame_sizes_) {
        const std::string bytes = decompress(file_->read(frame_bytes), kBlockItems * sizeof(T));
        REFPROF_ASSERT(bytes.size() == kBlockItems * sizeof(T));
        std::memcpy(block.data(), bytes.data(), bytes.size());
        visit(std::span<const T>(block));
      }
    }
    visit(std::span<const T>(tail_).first(size_));
  }

 private:
  static constexpr size_t kBlockItems = (1 << 20) / sizeof(T);
  static constexpr int kFastLevel = -3;

  [[gnu::noinline]] void make_room() {
    if (size_ < kBlockItems) return tail_.resize(std::clamp<size_t>(4 * size_, 64, kBlockItems));
    if (!file_) file_ = File::scratch();
    const std::string frame = compress(bytes_of(std::span<const T>(tail_)), kFastLevel);
    file_->write(frame);
    frame_sizes_.push_back(frame.size());
    size_ = 0;
  }

  std::optional<File> file_;
  std::vector<size_t> frame_sizes_;
  std::vector<T> tail_;
  size_t size_ = 0;
};

}  // namespace refprof
