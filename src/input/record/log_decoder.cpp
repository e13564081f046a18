// Numbers threads and call stacks, and keeps the program's data out of the trace.
#include "input/record/log_decoder.h"

#include "abi/ring_format.h"
#include "base/bytes.h"

namespace refprof {
namespace {

using native::RecordKind;

/// The least payload of each RecordKind, in words.
constexpr std::array<size_t, static_cast<size_t>(RecordKind::fork) + 1> kLeastPayloads{
    0, 0, 0, 1, 5, 1, 1, 1, 2, 1, 6, 1, 1, 0, 2, 2, 0, 5, 1, 1, 2, 2, 2, 1, 0, 1, 1};

std::string text_of(std::span<const uint64_t> words) {
  const std::string_view padded = bytes_of(words);
  return std::string(padded.substr(0, padded.find('\0')));
}

}  // namespace

void LogDecoder::switch_to(uint32_t slot) {
  if (std::exchange(current_slot_, slot) == slot) return;
  std::optional<uint32_t>& number = threads_[slot].number;
  if (!number) number = thread_count_++;
  if (std::exchange(current_thread_, *number) != *number) sink_.on_event(ThreadSwitch{*number});
}

void LogDecoder::on_accesses(uint32_t slot, std::span<const Access> accesses) {
  constexpr size_t kPartAccesses = 1024;
  switch_to(slot);
  has_accesses_since_gap_ = true;
  if (!has_values_) return sink_.on_accesses(accesses);
  filtered_.resize(kPartAccesses);
  while (!accesses.empty()) {
    const auto part = accesses.first(std::min(accesses.size(), kPartAccesses));
    accesses = accesses.subspan(part.size());
    size_t count = 0;
    for (const Access access : part) {
      if (access.point >= is_value_.size()) refuse_point(access.point);
      filtered_[count] = access;
      count += is_value_[access.point] == 0 || mapped_.holds(access.address) ? 1 : 0;
    }
    sink_.on_accesses(std::span(filtered_).first(count));
  }
}

bool LogDecoder::on_record(uint32_t slot, RecordKind kind, std::span<const uint64_t> words) {
  const auto index = static_cast<size_t>(kind);
  if (index >= kLeastPayloads.size() || words.size() < kLeastPayloads[index]) return false;
  if (kind >= RecordKind::access_points && slot != 0) return false;
  if (kind >= RecordKind::call_stack && kind <= RecordKind::annotation) {
    on_heap_record(slot, kind, words);
  } else if (kind == RecordKind::gap) {
    if (std::exchange(has_accesses_since_gap_, false)) sink_.on_event(Gap());
  } else {
    on_process_record(kind, words);
  }
  return true;
}

void LogDecoder::on_heap_record(uint32_t slot, RecordKind kind, std::span<const uint64_t> words) {
  switch_to(slot);
  switch (kind) {
    case RecordKind::call_stack:
      if (call_stacks_by_hash_.try_emplace(words[0], call_stack_count_).second) {
        CallStack stack;
        for (size_t at = 1; at + 1 < words.size(); at += 2) {
          stack.calls.push_back(words[at]);
          stack.stack_offsets.push_back(words[at + 1]);
        }
        define(std::move(stack));
      }
      return;
    case RecordKind::allocation:
      return allocate(words);
    case RecordKind::free:
      return free(words[0]);
    case RecordKind::may_free:
      doubtful_blocks_[slot] = words[0];
      return;
    case RecordKind::did_free:
      if (const auto block = doubtful_blocks_.extract(slot); block && words[0] != 0)
        free(block.mapped());
      return;
    case RecordKind::heap_end:
      for (auto it = heaps_and_blocks_.lower_bound({words[0], 0});
           it != heaps_and_blocks_.end() && it->first == words[0];
           it = heaps_and_blocks_.erase(it)) {
        heap_of_block_.erase(it->second);
        if (words[1] != 0) free(it->second);
      }
      return;
    case RecordKind::allocator_call:
      return sink_.on_event(AllocatorCall{words[0] != 0});
    default:
      has_pool_objects_ |=
          own_.pools.obey(words.subspan(1), words[0] != 0 ? call_stack_of(words[0]) : 0, sink_);
  }
}

void LogDecoder::allocate(std::span<const uint64_t> words) {
  const uint64_t start = words[0];
  const uint64_t size_bytes = words[1];
  if (!doubtful_blocks_.empty()) {
    for (const auto& [slot, block] : std::exchange(doubtful_blocks_, {})) free(block);
  }
  auto& block = std::get<Allocation>(allocation_);
  block.start = start;
  block.size_bytes = size_bytes;
  block.call_stack = call_stack_of(words[2]);
  block.by_private_call = words[3] != 0;
  const auto hints = words.subspan(5, std::min<size_t>(words.size() - 5, kHintCount));
  if (has_values_ || !hints.empty()) mapped_.include(start, size_bytes);
  block.hints.resize(hints.size());
  for (size_t at = 0; at < hints.size(); ++at)
    block.hints[at] = mapped_.holds(hints[at]) ? hints[at] : tokens_.token_of(hints[at]);
  sink_.on_event(allocation_);

  stacks_.on_allocation(start, size_bytes);
  if (family_.bequeath) own_.size_and_call_stack_by_start[start] = {size_bytes, block.call_stack};
  if (const uint64_t heap = words[4]) {
    heap_of_block_[start] = heap;
    heaps_and_blocks_.insert({heap, start});
  }
}

void LogDecoder::free(uint64_t start) {
  stacks_.on_free(start);
  if (family_.bequeath) own_.size_and_call_stack_by_start.erase(start);
  if (!heap_of_block_.empty()) {
    if (const auto heap = heap_of_block_.extract(start))
      heaps_and_blocks_.erase({heap.mapped(), start});
  }
  sink_.on_event(Free{start});
}

/// A call stack's record can be missing at the very end of a recording.
uint32_t LogDecoder::call_stack_of(uint64_t hash) {
  const auto [known, is_new] = call_stacks_by_hash_.try_emplace(hash, call_stack_count_);
  if (is_new) define({});
  return known->second;
}

void LogDecoder::define(CallStack stack) {
  ++call_stack_count_;
  if (family_.bequeath) own_.call_stacks.push_back(stack);
  sink_.on_event(std::move(stack));
}

void LogDecoder::inherit(Heritage heritage) {
  for (CallStack& stack : std::exchange(heritage.call_stacks, {})) define(std::move(stack));
  for (const auto& [start, rest] : heritage.size_and_call_stack_by_start) {
    sink_.on_event(Allocation{
        .start = start, .size_bytes = rest.first, .call_stack = rest.second, .inherited = true});
    stacks_.on_allocation(start, rest.first);
  }
  heritage.pools.repeat_as_inherited(sink_);
  heritage.call_stacks = std::move(own_.call_stacks);
  own_ = std::move(heritage);
}

void LogDecoder::move_break(uint64_t end) {
  const uint64_t old_end = std::exchange(program_break_, end);
  if (old_end > end) mapped_.remove(end, old_end - end);
  if (old_end != 0 && old_end < end) mapped_.include(old_end, end - old_end);
}

void LogDecoder::on_process_record(RecordKind kind, std::span<const uint64_t> words) {
  switch (kind) {
    case RecordKind::stack_move:
      return stacks_.on_move(words[0]);
    case RecordKind::program_break:
      return move_break((words[0] + 4095) & ~uint64_t{4095});
    case RecordKind::mapped:
      for (size_t at = 0; at + 1 < words.size(); at += 2) mapped_.add(words[at], words[at + 1]);
      return;
    case RecordKind::unmapped:
      stacks_.forget(words[0], words[1]);
      return mapped_.remove(words[0], words[1]);
    case RecordKind::all_unmapped:
      return mapped_.remove(0, UINT64_MAX);
    case RecordKind::sample:
      return sink_.on_event(Sample{{words.begin() + 2, words.end()}, words[0], words[1]});
    case RecordKind::access_points:
      for (size_t at = 0; at + 1 < words.size(); at += 2) {
        const AccessPoint point{words[at], static_cast<uint32_t>(words[at + 1]),
                                static_cast<AccessKind>(words[at + 1] >> 32),
                                words[at + 1] >> 40 != 0};
        is_value_.push_back(point.kind == AccessKind::value ? 1 : 0);
        sink_.on_event(point);
      }
      return;
    case RecordKind::module_load: {
      const std::string text = text_of(words.subspan(4));
      const size_t space = text.find(' ');
      const ModuleLoad module{
          text.substr(space + 1), text.substr(0, space), words[0], words[1], words[2], words[3]};
      stacks_.on_module(module);
      return sink_.on_event(module);
    }
    case RecordKind::module_unload:
      stacks_.on_module_unload(words[0]);
      return sink_.on_event(ModuleUnload{words[0]});
    case RecordKind::unreadable:
      return unreadable_modules_.push_back(text_of(words));
    case RecordKind::thread_begin:
      // The modules that inherited call stacks lie in are known by now.
      if (family_.inherited) inherit(*std::exchange(family_.inherited, std::nullopt));
      if (current_slot_ == words[0]) current_slot_ = 0;
      threads_[words[0]] = {.first_stack_pointer = words[1]};
      if (thread_count_ == 0) switch_to(static_cast<uint32_t>(words[0]));
      if (words[1] != 0) stacks_.on_new_thread(words[1]);
      return;
    case RecordKind::thread_end:
      if (const uint64_t top = threads_[words[0]].first_stack_pointer) stacks_.forget(top - 1, 1);
      return;
    case RecordKind::stack:
      if (mapped_.start_of(words[0]) == 0) mapped_.add(words[0], words[1]);
      return stacks_.add(words[0], words[1]);
    case RecordKind::found_on_stack:
      return stacks_.on_found(words[0]);
    case RecordKind::pause_end:
      has_accesses_since_gap_ = false;
      return sink_.on_event(Gap{words[0]});
    case RecordKind::fork:
      if (family_.bequeath) family_.bequeath(words[0], own_);
      return;
    default:
      return;
  }
}

}  // namespace refprof
