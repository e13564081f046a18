// Logs each allocation and release, from the arguments and the result of the allocator's call.
// A release is logged before it happens and an allocation after, so that the tickets of two threads
// that pass a block on are in order.
#include "agent.h"

namespace refprof::native {
namespace {

void note_caller(ThreadState& thread) {
  const uint64_t stack_pointer = thread.registers[kRsp];
  AllocatorCall& call = thread.call;
  call.call_stack = note_call_stack(
      thread, {at<uint64_t>(stack_pointer) - 1, stack_pointer + 8, thread.registers[kRbp]});
  if (!thread.shared->choices.keeps_registers) return;
  uint64_t count = 0;
  for (const Register hint : {kRbx, kRbp, kR12, kR13, kR14, kR15})
    call.hints[count++] = thread.registers[hint];
  for (uint64_t place = stack_pointer; count < kHintCount;)
    call.hints[count++] = stack_word(thread, place += 8);
}

/// Saturates, so that an overflow is not taken for a request of no bytes.
uint64_t array_bytes(uint64_t count, uint64_t element_bytes) {
  uint64_t product = 0;
  return __builtin_mul_overflow(count, element_bytes, &product) ? UINT64_MAX : product;
}

/// The size of a string, with the null character at its end.
uint64_t text_bytes(uint64_t start, uint64_t character_bytes) {
  uint64_t end = start;
  while (at<char>(end) != 0 || at<char>(end + character_bytes - 1) != 0) end += character_bytes;
  return end - start + character_bytes;
}

bool resizes_in_place(const AllocatorFunction& function) {
  return function.action == kResizesInPlace || function.action == kReturnsNewSize;
}

/// The block that the call has made or resized; 0 if there is none.
uint64_t block_of_result(const AllocatorCall& call, uint64_t result) {
  switch (call.function.action) {
    case kReturnsBlock:
    case kAlwaysFreesOld:
    case kResizesInPlace:
      return result;
    case kReturnsNewSize:
      return result >= call.size_bytes ? call.old_block : 0;
    case kStoresBlock:
    case kReplacesStoredBlock:
      return static_cast<int>(result) == 0 ? at<uint64_t>(call.result_place) : 0;
    default:
      return 0;
  }
}

void log_result(ThreadState& thread, bool has_returned) {
  AllocatorCall& call = thread.call;
  const AllocatorFunction& function = call.function;
  const uint64_t result = thread.registers[kRax];
  const uint64_t block = has_returned ? block_of_result(call, result) : 0;
  const bool frees_anyway = function.action == kAlwaysFreesOld ||
                            (function.action == kReturnsBlock && call.size_bytes == 0);
  if (call.old_block != 0 && !resizes_in_place(function)) {
    log(thread, RecordKind::did_free, Ordering::by_ticket, {block != 0 || frees_anyway});
  } else if (call.old_block != 0 && block != 0) {
    log(thread, RecordKind::free, Ordering::by_ticket, {call.old_block});
  }
  if (block == 0) return;
  if (function.action == kReturnsNewSize) call.size_bytes = result;
  if (function.character_bytes != 0) call.size_bytes = text_bytes(block, function.character_bytes);
  log(thread, RecordKind::allocation, Ordering::by_ticket,
      {block, call.size_bytes, call.call_stack, function.is_private, call.heap}, call.hints.data(),
      thread.shared->choices.keeps_registers ? kHintCount : 0);
}

}  // namespace

void enter_allocator(ThreadState& thread, const AllocatorFunction& function) {
  AllocatorCall& call = thread.call;
  const auto& registers = thread.registers;
  if (call.stack_pointer != 0) {
    // A preloaded allocator would be given this call, and not the outer one.
    if (thread.shared->choices.keeps_registers && call.function.is_own_new &&
        function.action == kReturnsBlock && !function.is_own_new) {
      note_caller(thread);
      call.function.is_private = function.is_private;
    }
    return;
  }
  // The first stands for an argument that the function does not have.
  const std::array<uint64_t, 5> arguments{0, registers[kRdi], registers[kRsi], registers[kRdx],
                                          registers[kRcx]};
  if (arguments[function.buffer] != 0) return;
  call.function = function;
  call.stack_pointer = registers[kRsp];
  call.return_address = at<uint64_t>(call.stack_pointer);
  call.old_block = 0;
  if (thread.shared->choices.keeps_stack)
    log(thread, RecordKind::allocator_call, Ordering::before_next_ticket, {1});

  const uint64_t heap = arguments[function.heap];
  const uint64_t old_block = arguments[function.old_block];
  if (function.action == kFreesBlock) {
    if (old_block != 0) log(thread, RecordKind::free, Ordering::by_ticket, {old_block});
  } else if (function.action == kDestroysHeap || function.action == kMergesHeap) {
    log(thread, RecordKind::heap_end, Ordering::by_ticket,
        {heap, function.action == kDestroysHeap});
    if (call.default_heap == heap) call.default_heap = 0;
  } else if (function.action == kSetsDefaultHeap) {
    call.default_heap = heap;
  } else if (function.action != kCreatesHeap) {
    call.result_place = arguments[1];
    call.old_block = function.action == kReplacesStoredBlock && call.result_place != 0
                         ? at<uint64_t>(call.result_place)
                         : old_block;
    call.size_bytes =
        array_bytes(function.count != 0 ? arguments[function.count] : 1, arguments[function.size]);
    call.heap = heap != 0 ? heap : call.default_heap;
    note_caller(thread);
    if (call.old_block != 0 && !resizes_in_place(function))
      log(thread, RecordKind::may_free, Ordering::by_ticket, {call.old_block});
  }
}

void leave_allocator(ThreadState& thread) {
  // Any other target means that an exception or a longjmp has left the call.
  log_result(thread, thread.target == thread.call.return_address);
  thread.call.stack_pointer = 0;
  if (thread.shared->choices.keeps_stack)
    log(thread, RecordKind::allocator_call, Ordering::before_next_ticket, {0});
}

}  // namespace refprof::native
