// What the calls of an allocator do when their block is a pooled one.
#pragma once

#include "abi/block_calls.h"
#include "pools/threads.h"

#pragma GCC visibility push(hidden)
namespace refprof::pools {

inline bool is_pooled(Word block) { return heap.contains(as_pointer(block)); }
inline void free_pooled(Word block) { heap.free(this_thread.pools, as_pointer(block)); }
/// As `realloc` does.
Word resize_pooled(Word block, size_t bytes);

/// A function of an allocator that takes a block.
struct BlockCall {
  using Function = Word (*)(Word, Word, Word, Word, Word, Word);

  constexpr BlockCall() = default;
  BlockCall(Word address, const BlockCalls& kind)
      : function(reinterpret_cast<Function>(address)),
        use(kind.use),
        argument(kind.argument),
        is_block_first(argument == 0 && use != BlockUse::resize_through_pointer) {}

  Function function = nullptr;
  BlockUse use = BlockUse::free;
  uint8_t argument = 0;
  bool is_block_first = false;
};

/// Makes the call, or does the same for a pooled block.
Word call_with_any_block(Word a, Word b, Word c, Word d, Word e, Word f, const BlockCall& call);

}  // namespace refprof::pools
#pragma GCC visibility pop
