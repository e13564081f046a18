// Frees, measures and resizes pooled blocks, copying one to the next allocator where it must.
#include "pools/pooled_blocks.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <tuple>

#include "pools/control_calls.h"
#include "pools/next_allocator.h"

namespace refprof::pools {
namespace {

using Arguments = std::array<Word, 6>;

/// A block that shrinks is moved only if that saves both of these.
constexpr size_t kLeastSavedBytes = 32;
constexpr size_t kLeastSavedOneIn = 8;

size_t size_of(Word block) { return heap.usable_size(as_pointer(block)); }

/// A copy in the program's own allocator, or null. Any room beyond it is zero, as the calls that
/// zero what they add expect.
Word native_copy(Word block) {
  const Word copy = call_next(k_calloc, 1, size_of(block));
  if (copy != 0) std::memcpy(as_pointer(copy), as_pointer(block), size_of(block));
  return copy;
}

/// The allocator gets a copy, so that its flags, heaps and alignments all keep their meaning.
Word call_with_copy(const BlockCall& call, Arguments arguments) {
  const Word block = arguments[call.argument];
  const Word copy = arguments[call.argument] = native_copy(block);
  if (copy == 0) {
    if (call.use == BlockUse::resize_or_free) free_pooled(block);
    return 0;
  }
  const Word result = std::apply(call.function, arguments);
  const bool is_to_nothing = arguments[call.argument + 1] == 0 ||
                             (call.use == BlockUse::resize_array && arguments[2] == 0);
  const bool took_copy = call.use != BlockUse::ask &&
                         (result != 0 || is_to_nothing || call.use == BlockUse::resize_or_free);
  if (took_copy) {
    free_pooled(block);
  } else {
    call_next(k_free, copy);
  }
  return result;
}

Word resize_through_pointer(const BlockCall& call, Arguments arguments) {
  Word* const pointer = static_cast<Word*>(as_pointer(arguments[0]));
  if (pointer == nullptr || !is_pooled(*pointer)) return std::apply(call.function, arguments);
  Word copy = native_copy(*pointer);
  if (copy == 0) return ENOMEM;
  arguments[0] = as_word(&copy);
  const Word error = std::apply(call.function, arguments);
  if (static_cast<int>(error) == 0) {
    free_pooled(std::exchange(*pointer, copy));
  } else {
    call_next(k_free, copy);
  }
  return error;
}

}  // namespace

Word resize_pooled(Word block, size_t bytes) {
  const size_t old_bytes = size_of(block);
  if (bytes == 0) {
    free_pooled(block);
    // Allocators differ in what this returns.
    return call_next(k_realloc, call_next(k_malloc, 1), 0);
  }
  const bool fits = bytes <= old_bytes;
  if (fits && old_bytes - bytes < std::max(kLeastSavedBytes, old_bytes / kLeastSavedOneIn)) {
    return block;
  }
  const Word moved = call_next(k_malloc, bytes);
  if (moved == 0) return fits ? block : 0;
  std::memcpy(as_pointer(moved), as_pointer(block), std::min(bytes, old_bytes));
  free_pooled(block);
  return moved;
}

Word call_with_any_block(Word a, Word b, Word c, Word d, Word e, Word f, const BlockCall& call) {
  if (call.use == BlockUse::resize_through_pointer) {
    return resize_through_pointer(call, {a, b, c, d, e, f});
  }
  if (call.use == BlockUse::control_by_name || call.use == BlockUse::control_by_mib) {
    return call_control(call, {a, b, c, d, e, f});
  }
  const Word block = call.argument == 0 ? a : b;
  if (!is_pooled(block)) return call.function(a, b, c, d, e, f);
  switch (call.use) {
    case BlockUse::free:
      free_pooled(block);
      return 0;
    case BlockUse::measure:
      return size_of(block);
    case BlockUse::expand:
      return b <= size_of(block) ? block : 0;
    default:
      return call_with_copy(call, {a, b, c, d, e, f});
  }
}

}  // namespace refprof::pools
