// Stores the rules of a growing grammar as circular linked lists, whose links are 32-bit indices.
#pragma once

#include <algorithm>
#include <cstdint>

#include "analysis/grammar/grammar.h"
#include "base/error.h"
#include "base/huge_pages.h"
#include "base/numbers.h"

namespace refprof {

using NodeIndex = uint32_t;

inline void resize_grammar_table(PageMapping& table, size_t bytes) try {
  table.resize(bytes);
} catch (const std::bad_alloc&) {
  fail_with_errno("cannot get {} bytes for the grammar (analyse fewer references)", bytes);
}

/// A link in the ring of one rule: a symbol of its body, or the guard that stands for the rule.
struct Node {
  static constexpr uint32_t kGuard = UINT32_MAX - 1;
  static constexpr uint32_t kUnindexed = UINT32_MAX;

  /// A use of a rule holds the index of the rule's guard.
  /// A guard holds its rule's count of uses, as a rule symbol so that it equals no terminal.
  GrammarSymbol symbol;
  NodeIndex prev;
  NodeIndex next;
  /// Where the digram that begins here is in the DigramTable, or one of the two marks above.
  uint32_t slot;

  bool is_guard() const { return slot == kGuard; }
  bool is_indexed() const { return slot < kGuard; }
  uint32_t uses() const { return symbol.value(); }
  void set_uses(uint32_t count) { symbol = GrammarSymbol::rule(count); }
};

/// The first node allocated has index 0 and is never released.
class NodeArena {
 public:
  Node& operator[](NodeIndex index) const { return pages_.as<Node>()[index]; }

  /// Makes room for a few calls of `allocate`. No other function moves the nodes in memory.
  void reserve(uint32_t count) {
    if (extent_ + count > capacity_) [[unlikely]]
      grow();
  }

  /// The node's links are left to the caller.
  NodeIndex allocate(GrammarSymbol symbol, uint32_t slot = Node::kUnindexed) {
    NodeIndex index = first_free_;
    if (index == 0) {
      index = extent_++;
    } else {
      first_free_ = (*this)[index].next;
    }
    (*this)[index].symbol = symbol;
    (*this)[index].slot = slot;
    ++live_count_;
    return index;
  }

  /// The node must not be indexed.
  void release(NodeIndex index) {
    (*this)[index].next = first_free_;
    first_free_ = index;
    --live_count_;
  }

  void link(NodeIndex left, NodeIndex right) {
    (*this)[left].next = right;
    (*this)[right].prev = left;
  }

  /// One past the highest index ever allocated.
  uint32_t extent() const { return extent_; }
  uint32_t live_count() const { return live_count_; }
  size_t memory_bytes() const { return pages_.bytes(); }

 private:
  /// Adds a quarter. Nodes are most of a grammar's memory, and the memory limit counts all the room
  /// that they have, so doubling would shed much too early.
  [[gnu::noinline]] void grow() {
    // A guard's index must fit in a symbol, and every slot of a table for so many nodes in 32 bits.
    constexpr size_t kMaxNodes = size_t{1} << 30;
    if (capacity_ == kMaxNodes) {
      fail("the grammar has reached its limit of {} symbols and rules; analyse fewer references",
           kMaxNodes);
    }
    constexpr size_t kHugePageBytes = size_t{2} << 20;
    size_t bytes = round_up(pages_.bytes() + pages_.bytes() / 4, kSmallPageBytes);
    // The kernel aligns a mapping for huge pages only if it is a whole number of them.
    if (bytes - pages_.bytes() >= kHugePageBytes) bytes -= bytes % kHugePageBytes;
    resize_grammar_table(pages_, bytes);
    capacity_ = static_cast<uint32_t>(std::min(bytes / sizeof(Node), kMaxNodes));
  }

  PageMapping pages_{kSmallPageBytes};
  uint32_t capacity_ = static_cast<uint32_t>(pages_.bytes() / sizeof(Node));
  uint32_t extent_ = 0;
  uint32_t live_count_ = 0;
  NodeIndex first_free_ = 0;
};

}  // namespace refprof
