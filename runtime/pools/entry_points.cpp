// The allocator's functions. What they do not pool, they pass on by a jump, so the next allocator
// sees the program's own call and no exception crosses this library.
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "pools/next_allocator.h"
#include "pools/pooled_blocks.h"
#include "pools/routing.h"

// An allocating function is a stub. If the gate of its return address is shut, it takes five
// instructions and a jump. Else it pushes a Frame and calls its handler, which returns null to pass
// the call on. `realloc` of a block goes straight to its second handler.
#define REFPROF_STUB(symbol, handler) "refprof_stub " #symbol ", " #handler "\n"
asm(R"(
.macro refprof_push registers:vararg
  .irp register, \registers
    push %\register
    .cfi_adjust_cfa_offset 8
  .endr
.endm

.macro refprof_stub symbol, handler
  .globl \symbol
  .type \symbol, @function
  .p2align 6
\symbol:
  .cfi_startproc
  endbr64
  .irp resizer, realloc, reallocarray
    .ifc \symbol, \resizer
      test %rdi, %rdi
      jnz refprof_resize_\symbol
    .endif
  .endr
  mov (%rsp), %eax
  and $4095, %eax
  lea refprof_gates(%rip), %r11
  cmpb $0, (%r11, %rax)
  jne 1f
  jmp *refprof_next + 8 * .Lfunction(%rip)
1:
  refprof_push r15, r14, r13, r12, rbp, rbx, rdx, rsi, rdi
  mov %rsp, %rcx
  call refprof_pool_\handler
  test %rax, %rax
  jz 2f
  .ifc \handler, posix_memalign
    mov (%rsp), %rdi
    mov %rax, (%rdi)
    xor %eax, %eax
  .endif
  add $72, %rsp
  .cfi_adjust_cfa_offset -72
  ret
2:
  .cfi_adjust_cfa_offset 72
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  mov 16(%rsp), %rdx
  add $72, %rsp
  .cfi_adjust_cfa_offset -72
  jmp *refprof_next + 8 * .Lfunction(%rip)
  .cfi_endproc
  .size \symbol, . - \symbol
  .set .Lfunction, .Lfunction + 1
.endm

.pushsection .text
.set .Lfunction, 0
)" REFPROF_C_ALLOCATORS(REFPROF_STUB) ".set .Lfunction, 9\n" REFPROF_NEWS(
    REFPROF_STUB) ".popsection");
#undef REFPROF_STUB

namespace refprof::pools {

static_assert(k_malloc == 0 && kFirstNew == 9 && kPageOffsets == 4096, "as in the stubs");

struct Frame {
  std::array<Word, 3> arguments;
  /// In the order of kHintNames. The return address and the caller's stack follow.
  std::array<Word, kRegisterHints> registers;

  const Word* stack() const { return reinterpret_cast<const Word*>(this + 1); }
};

namespace {

/// SIZE_MAX, which nothing can allocate, if it overflows.
size_t product(size_t count, size_t size) {
  size_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

bool pools_can_align(size_t alignment) {
  return alignment <= kPoolAlignment && std::has_single_bit(alignment);
}

ThreadPools* my_pools(size_t bytes) {
  return this_thread.pools != nullptr ? this_thread.pools : attach_this_thread(bytes);
}

[[gnu::noinline, gnu::flatten]] void* allocate(size_t wanted_bytes, const Frame& frame) {
  if (wanted_bytes - 1 >= kMaxPooledBytes) return nullptr;
  const size_t bytes = routing.block_bytes[(wanted_bytes - 1) / kPoolAlignment];
  const Word* stack = frame.stack();
  if (routing.is_all_sites) {
    ThreadPools* pools = my_pools(bytes);
    return pools != nullptr ? pools->allocate(routing.sites.pool_for(stack[0]), bytes) : nullptr;
  }
  const auto can_read = [stack](size_t word) { return is_on_stack(stack, word); };
  const Contexts::Call* context = routing.contexts.match(routing.modules, stack, can_read);
  ThreadPools* pools = context != nullptr ? my_pools(bytes) : nullptr;
  if (pools == nullptr) return nullptr;
  if (!context->owner_hint) return pools->allocate(context->pool, bytes);
  const size_t hint = *context->owner_hint;
  const size_t word = hint - kRegisterHints + 1;
  if (hint >= kRegisterHints && !can_read(word)) return nullptr;
  const Word owner = hint < kRegisterHints ? frame.registers[hint] : stack[word];
  return routing.has_small_owners[context->pool] ? pools->allocate_near(context->pool, owner, bytes)
                                                 : pools->allocate_for(context->pool, owner, bytes);
}

bool wants_huge_pages(size_t bytes, Word return_address) {
  return bytes >= HugeSites::kLeastBytes &&
         routing.huge_sites.include(routing.modules, return_address);
}

/// From a pool, or on huge pages. Null passes the call on.
void* allocate_planned(size_t bytes, size_t alignment, const Frame& frame) {
  if (wants_huge_pages(bytes, frame.stack()[0]) && std::has_single_bit(alignment)) [[unlikely]] {
    return on_huge_pages(alignment <= kPoolAlignment ? call_next(k_malloc, bytes)
                                                     : call_next(k_memalign, alignment, bytes),
                         bytes);
  }
  return pools_can_align(alignment) ? allocate(bytes, frame) : nullptr;
}

[[gnu::noinline]] void free_slowly(Word block) {
  if (is_pooled(block)) return free_pooled(block);
  call_next(k_free, block);
}

/// For a block that the heap may contain.
[[gnu::noinline, gnu::flatten]] void free_quickly(Word block) {
  if (!heap.free_if_own(this_thread.pools, as_pointer(block))) free_slowly(block);
}

}  // namespace

extern "C" {

void* refprof_pool_malloc(Word bytes, Word /*b*/, Word /*c*/, const Frame& frame) {
  return allocate_planned(bytes, 1, frame);
}
void* refprof_pool_calloc(Word count, Word size, Word /*c*/, const Frame& frame) {
  if (wants_huge_pages(product(count, size), frame.stack()[0])) [[unlikely]] {
    return on_huge_pages(call_next(k_calloc, count, size), count * size);
  }
  void* block = allocate(product(count, size), frame);
  if (block == nullptr) return nullptr;
  // A call such as `mi_recalloc` counts on zeros up to the end of the block.
  return std::memset(block, 0, routing.block_bytes[(count * size - 1) / kPoolAlignment]);
}
void* refprof_pool_realloc(Word /*null*/, Word bytes, Word /*c*/, const Frame& frame) {
  return allocate_planned(bytes, 1, frame);
}
void* refprof_pool_reallocarray(Word /*null*/, Word count, Word size, const Frame& frame) {
  return allocate_planned(product(count, size), 1, frame);
}
void* refprof_pool_memalign(Word alignment, Word bytes, Word /*c*/, const Frame& frame) {
  return allocate_planned(bytes, alignment, frame);
}
void* refprof_pool_posix_memalign(Word /*result*/, Word alignment, Word bytes, const Frame& frame) {
  return alignment >= sizeof(void*) ? allocate_planned(bytes, alignment, frame) : nullptr;
}
void* refprof_pool_new(Word bytes, Word /*b*/, Word /*c*/, const Frame& frame) {
  return routing.pools_operators ? allocate_planned(bytes, 1, frame) : nullptr;
}
void* refprof_pool_aligned_new(Word bytes, Word alignment, Word /*c*/, const Frame& frame) {
  return routing.pools_operators ? allocate_planned(bytes, alignment, frame) : nullptr;
}

Word refprof_resize_realloc(Word block, Word bytes) {
  if (is_pooled(block)) return resize_pooled(block, bytes);
  if (!wants_huge_pages(bytes, as_word(__builtin_return_address(0))))
    return call_next(k_realloc, block, bytes);
  return as_word(on_huge_pages(call_next(k_realloc, block, bytes), bytes));
}
Word refprof_resize_reallocarray(Word block, Word count, Word size) {
  return is_pooled(block) ? resize_pooled(block, product(count, size))
                          : call_next(k_reallocarray, block, count, size);
}

}  // extern "C"

REFPROF_EXPORT(void, free, (Word block)) {
  if (heap.may_contain(as_pointer(block))) return free_quickly(block);
  call_next(k_free, block);
}

// These go to the first `free` of the process, as an allocator before this library may lack them.
REFPROF_EXPORT(void, cfree, (void* block)) { std::free(block); }
REFPROF_EXPORT(void, free_sized, (void* block)) { std::free(block); }
REFPROF_EXPORT(void, free_aligned_sized, (void* block)) { std::free(block); }

#define REFPROF_DELETE(symbol, handler)                                   \
  REFPROF_EXPORT(void, symbol, (Word block, Word b, Word c)) {            \
    if (heap.may_contain(as_pointer(block)) && routing.pools_operators) { \
      return free_quickly(block);                                         \
    }                                                                     \
    call_next(k_##symbol, block, b, c);                                   \
  }
REFPROF_DELETES(REFPROF_DELETE)

REFPROF_EXPORT(size_t, malloc_usable_size, (Word block)) {
  return is_pooled(block) ? heap.usable_size(as_pointer(block))
                          : call_next(k_malloc_usable_size, block);
}

REFPROF_EXPORT(int, refprof_is_pooled, (Word block)) { return is_pooled(block) ? 1 : 0; }

}  // namespace refprof::pools
