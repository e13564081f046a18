#pragma once

#include <cstddef>
#include <utility>

namespace refprof {

/// Zero-filled memory in huge pages where it is large enough. It grows without a second copy.
class PageBuffer {
 public:
  PageBuffer() = default;
  explicit PageBuffer(size_t min_bytes);
  PageBuffer(PageBuffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), bytes_(std::exchange(other.bytes_, 0)) {}
  PageBuffer& operator=(PageBuffer other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~PageBuffer();

  /// Adds about a quarter. The contents stay, but their address may change.
  void grow();

  template <typename T>
  T* as() const {
    return static_cast<T*>(data_);
  }
  size_t bytes() const { return bytes_; }

 private:
  void adopt(void* mapping, size_t bytes);

  void* data_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace refprof
