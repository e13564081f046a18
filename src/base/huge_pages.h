// Memory straight from the kernel, in huge pages where it is large enough. It is for tables that
// are read at random, where a TLB miss would cost as much as a cache miss.
#pragma once

#include <sys/mman.h>

#include <memory_resource>
#include <new>
#include <utility>
#include <vector>

namespace refprof {

inline constexpr size_t kSmallPageBytes = 4096;

/// Zero-filled memory. A page costs nothing until it is written.
class PageMapping {
 public:
  PageMapping() = default;
  explicit PageMapping(size_t bytes) { resize(bytes); }
  PageMapping(PageMapping&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), bytes_(std::exchange(other.bytes_, 0)) {}
  PageMapping& operator=(PageMapping other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~PageMapping() {
    if (data_ != nullptr) munmap(data_, bytes_);
  }

  /// For a table of which only scattered parts are written, so that huge pages would be wasted.
  static PageMapping sparse(size_t bytes) {
    PageMapping mapping(bytes);
    madvise(mapping.data_, bytes, MADV_NOHUGEPAGE);
    return mapping;
  }

  /// Keeps the contents without copying them, but their address may change.
  void resize(size_t bytes) {
    void* pages = data_ == nullptr ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                                   : mremap(data_, bytes_, bytes, MREMAP_MAYMOVE);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    madvise(pages, bytes, MADV_HUGEPAGE);
    data_ = pages;
    bytes_ = bytes;
  }

  template <typename T>
  T* as() const {
    return static_cast<T*>(data_);
  }
  size_t bytes() const { return bytes_; }

 private:
  void* data_ = nullptr;
  size_t bytes_ = 0;
};

/// Small blocks within such mappings. Freed blocks are reused; the destructor unmaps them all.
class HugePagePool {
 public:
  template <typename T>
  T* allocate(size_t count) {
    bytes_ += count * sizeof(T);
    return static_cast<T*>(pool_.allocate(count * sizeof(T), alignof(T)));
  }
  template <typename T>
  void deallocate(T* block, size_t count) {
    bytes_ -= count * sizeof(T);
    pool_.deallocate(block, count * sizeof(T), alignof(T));
  }
  /// The size of the blocks in use.
  size_t bytes() const { return bytes_; }

 private:
  class Pages final : public std::pmr::memory_resource {
    void* do_allocate(size_t bytes, size_t /*alignment*/) override {
      return mappings_.emplace_back(bytes).as<void>();
    }
    void do_deallocate(void* /*pages*/, size_t /*bytes*/, size_t /*alignment*/) override {}
    bool do_is_equal(const memory_resource& other) const noexcept override {
      return this == &other;
    }
    std::vector<PageMapping> mappings_;
  };

  Pages pages_;
  std::pmr::monotonic_buffer_resource arena_{8 << 20, &pages_};
  std::pmr::unsynchronized_pool_resource pool_{{.largest_required_pool_block = 1 << 16}, &arena_};
  size_t bytes_ = 0;
};

}  // namespace refprof
