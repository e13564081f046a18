// Maps each aligned 8 bytes of the address space to a number, at first 0. A look-up is three loads
// and no branch that depends on the data, so the cache misses of many look-ups overlap.
#pragma once

#include <absl/container/node_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <memory>

#include "base/huge_pages.h"

namespace refprof {

class ShadowMap {
 public:
  /// Addresses below this are indexed directly. Linux places all of a program there; traces of
  /// other tools may have higher ones, which go through a hash table.
  static constexpr uint64_t kNearLimit = uint64_t{1} << 47;

  uint32_t find(uint64_t address) const {
    if (address >= kNearLimit) [[unlikely]]
      return find_far(address);
    return near().find(address);
  }

  /// Looks up only addresses below kNearLimit.
  struct Near {
    const void* directories;

    const uint32_t& find(uint64_t address) const {
      return static_cast<const Directory*>(directories)[address >> Directory::kSpanBits].find(
          address);
    }
  };
  Near near() const { return {near_.as<Directory>()}; }

  /// Sets the addresses from `first` to `last`, both included.
  void fill(uint64_t first, uint64_t last, uint32_t value) {
    for (uint64_t index = first >> Directory::kSpanBits; index <= last >> Directory::kSpanBits;
         ++index) {
      (index < kNearDirectories ? near_.as<Directory>()[index] : far_[index])
          .fill(index << Directory::kSpanBits, first, last, value, pool_);
    }
  }

  size_t memory_bytes() const { return pool_.bytes(); }

 private:
  [[gnu::noinline]] uint32_t find_far(uint64_t address) const {
    const auto directory = far_.find(address >> Directory::kSpanBits);
    return directory == far_.end() ? 0 : directory->second.find(address);
  }

  struct Granule {
    static constexpr int kSpanBits = 3;
    const uint32_t& find(uint64_t /*address*/) const { return value; }
    void set_all(uint32_t all, HugePagePool& /*pool*/) { value = all; }
    void fill(uint64_t /*base*/, uint64_t /*first*/, uint64_t /*last*/, uint32_t all,
              HugePagePool& /*pool*/) {
      value = all;
    }
    uint32_t value = 0;
  };

  /// A level of the radix tree. While all its addresses have one value, it holds a single child and
  /// a mask of 0, so that a look-up needs no special case. Zero bytes are a node of all zeros.
  template <typename Child, int kIndexBits>
  class Node {
   public:
    static constexpr int kSpanBits = Child::kSpanBits + kIndexBits;

    Node() = default;
    Node(const Node&) = delete;
    Node& operator=(const Node&) = delete;

    const uint32_t& find(uint64_t address) const {
      return children()[address >> Child::kSpanBits & mask_].find(address);
    }

    void set_all(uint32_t value, HugePagePool& pool) {
      if (mask_ != 0) {
        for (size_t index = 0; index < kChildren; ++index) children()[index].set_all(0, pool);
        pool.deallocate(children(), kChildren);
        to_children_ = 0;
        mask_ = 0;
      }
      only_child_.set_all(value, pool);
    }

    void fill(uint64_t base, uint64_t first, uint64_t last, uint32_t value, HugePagePool& pool) {
      const uint64_t top = base + ((uint64_t{1} << kSpanBits) - 1);
      if (first <= base && last >= top) return set_all(value, pool);
      if (mask_ == 0) divide(pool);
      const uint64_t last_index = (std::min(last, top) - base) >> Child::kSpanBits;
      for (uint64_t index = (std::max(first, base) - base) >> Child::kSpanBits; index <= last_index;
           ++index) {
        children()[index].fill(base + (index << Child::kSpanBits), first, last, value, pool);
      }
    }

   private:
    static constexpr uint32_t kChildren = 1U << kIndexBits;

    Child* children() const {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return reinterpret_cast<Child*>(reinterpret_cast<uintptr_t>(&only_child_) + to_children_);
    }

    [[gnu::noinline]] void divide(HugePagePool& pool) {
      const uint32_t value = find(0);
      Child* const added = pool.allocate<Child>(kChildren);
      std::uninitialized_default_construct_n(added, kChildren);
      to_children_ = reinterpret_cast<uintptr_t>(added) - reinterpret_cast<uintptr_t>(&only_child_);
      mask_ = kChildren - 1;
      for (size_t index = 0; index < kChildren; ++index) added[index].set_all(value, pool);
    }

    Child only_child_;
    uint32_t mask_ = 0;
    /// The distance in bytes from `only_child_`.
    uintptr_t to_children_ = 0;
  };

  using Page = Node<Granule, 9>;
  using Directory = Node<Page, 12>;
  static constexpr uint64_t kNearDirectories = kNearLimit >> Directory::kSpanBits;

  /// Only the few pages of it that are written take memory.
  PageMapping near_ = PageMapping::sparse(kNearDirectories * sizeof(Directory));
  absl::node_hash_map<uint64_t, Directory> far_;
  HugePagePool pool_;
};

}  // namespace refprof
