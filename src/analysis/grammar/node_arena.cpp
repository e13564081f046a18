#include "analysis/grammar/node_arena.h"

#include <algorithm>

#include "base/error.h"

namespace refprof {

void NodeArena::grow() {
  // A guard's index must fit in a symbol, and every slot of a table for so many nodes in 32 bits.
  constexpr size_t kMaxNodes = size_t{1} << 30;
  if (capacity_ == kMaxNodes) {
    fail("the grammar has reached its limit of {} symbols and rules; analyse fewer references",
         kMaxNodes);
  }
  pages_.grow();
  capacity_ = static_cast<uint32_t>(std::min(pages_.bytes() / sizeof(Node), kMaxNodes));
}

}  // namespace refprof
