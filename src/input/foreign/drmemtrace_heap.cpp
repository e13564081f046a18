// Turns the arguments and results of allocator calls into Allocation and Free events.
#include "input/foreign/drmemtrace_heap.h"

namespace refprof {

void HeapCalls::on_return_address(uint64_t address, const HeapFunctions& functions,
                                  TraceBuilder& trace) {
  const auto function = functions.find(marked_id_);
  if (function == functions.end()) return;
  if (is_inside_) {
    if (marked_id_ == id_) ++results_due_;
    return;
  }
  id_ = marked_id_;
  function_ = function->second;
  return_address_ = address;
  // After a tail call the slot is not known.
  constexpr uint64_t kLongestInstructionBytes = 15;
  slot_ = address - latest_call_ <= kLongestInstructionBytes ? latest_slot_ : UINT64_MAX;
  inner_calls_ = 0;
  arguments_ = {};
  argument_count_ = 0;
  results_due_ = 1;
  takes_arguments_ = is_inside_ = true;
  trace.add(AllocatorCall{true});
}

void HeapCalls::on_argument(uint64_t value, TraceBuilder& trace) {
  if (!takes_arguments_ || argument_count_ == arguments_.size()) return;
  arguments_[argument_count_++] = value;
  if (function_ == HeapFunction::release && argument_count_ == 1 && value != 0) trace.free(value);
}

void HeapCalls::on_result(uint64_t value, TraceBuilder& trace) {
  if (marked_id_ != id_ || results_due_ == 0 || --results_due_ > 0) return;
  leave(trace);
  if (function_ == HeapFunction::release) return;
  // A list may name placement new without its parameters. It returns its second argument.
  if (function_ == HeapFunction::allocate && value == arguments_[1]) return;
  uint64_t size_bytes = arguments_[function_ == HeapFunction::allocate_aligned ? 1 : 0];
  if (function_ == HeapFunction::allocate_array) size_bytes *= arguments_[1];
  if (function_ == HeapFunction::reallocate) {
    size_bytes = arguments_[1];
    if (arguments_[0] != 0 && (value != 0 || size_bytes == 0)) trace.free(arguments_[0]);
  }
  if (value != 0) trace.allocate(value, size_bytes, return_address_ - 1);
}

void HeapCalls::on_call(uint64_t pc, uint64_t slot, TraceBuilder& trace) {
  // An exception or longjmp left the allocator.
  if (slot >= slot_) leave(trace);
  latest_call_ = pc;
  latest_slot_ = slot;
  ++inner_calls_;
}

void HeapCalls::abandon(TraceBuilder& trace) {
  leave(trace);
  *this = {};
}

void HeapCalls::leave(TraceBuilder& trace) {
  if (std::exchange(is_inside_, false)) trace.add(AllocatorCall{false});
}

}  // namespace refprof
