// Keeps the tables within their limits, infers stacks, and words the warning about what is missing.
#include "input/foreign/trace_builder.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/lists.h"

namespace refprof {

namespace {

constexpr size_t kMaxPoints = 1 << 21;
constexpr size_t kMaxAllocatingCalls = 1 << 18;
constexpr uint32_t kMaxTraceThreads = 1 << 18;
constexpr size_t kMaxStackPages = 1 << 19;
constexpr uint64_t kStackPageBytes = 4096;
/// Room for the frame of a function that calls no other.
constexpr uint64_t kLeafFramePages = 4;
/// A longer move of the stack pointer may be a switch to another stack.
constexpr uint64_t kLargestFramePages = 16;
/// Bits 48 to 62 of an address repeat bit 63, so they have room for the number of its space.
constexpr int kSpaceShift = 48;
constexpr size_t kMaxAddressSpaces = 1 << 15;

}  // namespace

void check_limit(size_t count, size_t limit, std::string_view excess) {
  if (count > limit) fail("{}, which is the limit", fmt::format(fmt::runtime(excess), limit));
}

TraceBuilder::TraceBuilder(EventSink& sink) : sink_(sink) { add(RunStart{.unfiltered = true}); }

uint32_t TraceBuilder::number_of(const PointKey& key, const AccessPoint& point) {
  const auto [known, added] = points_.try_emplace(key, points_.size());
  if (added) {
    if (points_.size() > kMaxPoints) {
      fail("more than {} instructions access memory, which is the limit; is the format right?",
           kMaxPoints);
    }
    has_pcs_ |= point.pc != 0;
    knows_stack_ |= point.stack_relative;
    sink_.on_event(point);
  }
  return known->second;
}

void TraceBuilder::change_address_space(uint64_t id) {
  space_id_ = id;
  space_bits_ = space_numbers_.try_emplace(id, space_numbers_.size()).first->second << kSpaceShift;
  check_limit(space_numbers_.size(), kMaxAddressSpaces, "there are more than {} address spaces");
}

void TraceBuilder::flush() {
  accesses_ += batch_size_;
  if (batch_size_ > 0) sink_.on_accesses(std::span(batch_).first(std::exchange(batch_size_, 0)));
  satisfied_ = sink_.satisfied();
}

void TraceBuilder::add(const Event& event) {
  flush();
  sink_.on_event(event);
}

void TraceBuilder::allocate(uint64_t start, uint64_t size_bytes, uint64_t call) {
  const auto [known, added] = call_stacks_.try_emplace(call, call_stacks_.size());
  check_limit(call_stacks_.size(), kMaxAllocatingCalls, "more than {} instructions allocate");
  if (added) add(call == 0 ? CallStack{} : CallStack{.calls = {call}});
  add(Allocation{
      .start = start ^ space_bits_, .size_bytes = size_bytes, .call_stack = known->second});
}

uint32_t TraceBuilder::new_thread(uint32_t wanted) {
  const auto is_taken = [&](uint32_t thread) {
    return thread < thread_is_taken_.size() && thread_is_taken_[thread];
  };
  while (is_taken(lowest_free_thread_)) ++lowest_free_thread_;
  const uint32_t thread = is_taken(wanted) ? lowest_free_thread_ : wanted;
  check_limit(thread + size_t{1}, kMaxTraceThreads, "there are more than {} threads");
  if (thread >= thread_is_taken_.size()) thread_is_taken_.resize(thread + 1);
  thread_is_taken_[thread] = true;
  return thread;
}

void TraceBuilder::switch_thread(uint32_t thread) {
  if (std::exchange(thread_, thread) != thread) add(ThreadSwitch{thread});
}

void TraceBuilder::note_stack_pointer(uint64_t address) {
  ThreadStack& stack = stacks_[thread_];
  const uint64_t page = (address ^ space_bits_) / kStackPageBytes;
  const uint64_t previous = std::exchange(stack.latest_page, page);
  if (page == previous) return;
  uint64_t low = std::min(page, previous);
  uint64_t high = std::max(page, previous);
  if (high - low > kLargestFramePages) low = high = page;
  for (uint64_t at = low - std::min(low, kLeafFramePages); at <= high; ++at) {
    if (!stack_pages_.insert(at).second) continue;
    if (stack_pages_.size() > kMaxStackPages) fail("the stacks are past the limit of 2 GiB");
    stack.pages.push_back(at);
    add(StackBegin{at * kStackPageBytes, kStackPageBytes});
  }
}

void TraceBuilder::end_stack() {
  const auto stack = stacks_.extract(thread_);
  if (!stack) return;
  for (const uint64_t page : stack.mapped().pages) {
    stack_pages_.erase(page);
    add(StackEnd{page * kStackPageBytes});
  }
}

void TraceBuilder::warn(const std::string& sentence) {
  if (std::ranges::count(end_.warnings, sentence) == 0) end_.warnings.push_back(sentence);
}

void TraceBuilder::note_cut(const std::string& place, std::string_view sign) {
  if (satisfied_ || std::exchange(end_.truncated, true)) return;
  warn(fmt::format("{}: the trace is cut short ({}); what precedes the cut was read", place, sign));
}

TraceEnd TraceBuilder::finish(const std::string& name, std::string_view format) {
  flush();
  if (points_.empty()) {
    if (!satisfied_) warn(fmt::format("{}: this {} trace has no loads or stores", name, format));
    return end_;
  }
  if (space_numbers_.size() > 1) {
    warn(
        fmt::format("{}: it has {} address spaces; to keep them apart, bits 48 to 62 of a data "
                    "address hold the number of its space",
                    name, space_numbers_.size()));
  }
  std::vector<std::string> lacks;
  if (!has_pcs_) lacks.emplace_back("PCs (so it has no signatures)");
  if (accesses_without_size_ > 0) {
    lacks.push_back(
        fmt::format("sizes{} (4 bytes are assumed, or 1 at an unaligned address)",
                    accesses_without_size_ == accesses_
                        ? ""
                        : fmt::format(" in {} of its accesses", accesses_without_size_)));
  }
  if (thread_is_taken_.empty()) lacks.emplace_back("threads");
  if (call_stacks_.empty()) lacks.emplace_back("allocations (so objects are named by address)");
  warn(fmt::format("{}: this {} trace lacks {}{}symbols; {}", name, format,
                   absl::StrJoin(lacks, ", "), lacks.empty() ? "" : " and ",
                   knows_stack_ ? "the stack is taken to be the pages around the stack pointer, "
                                  "which its calls or pushes show"
                                : "nothing in it marks the stack, so stack references are kept"));
  return end_;
}

}  // namespace refprof
