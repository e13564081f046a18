// Adds the accesses of repeated string instructions, masked moves, gathers and scatters, after
// they have run.
#include "agent.h"

namespace refprof::native {
namespace {

constexpr uint64_t kLineBytes = 64;

void add_checked(ThreadState& thread, const Site& site, uint32_t point, uint64_t address) {
  if (thread.cursor >= thread.limit) {
    end_step(thread, site.key.pc);
    begin_step(thread, thread.is_recording);
  }
  add_access(thread, point, address);
}

/// One access for each operand and line, or for each element if nothing is filtered.
void add_string(ThreadState& thread, const WideSite& site) {
  const WideAccess& access = site.access;
  const int moving = access.points[0] != WideAccess::kNone ? 0 : 1;
  const auto distance = static_cast<int64_t>(thread.registers[moving == 0 ? kRsi : kRdi] -
                                             thread.string_starts[moving]);
  const int64_t step = distance < 0 ? -access.element_bytes : access.element_bytes;
  const auto count = static_cast<uint64_t>(distance / step);
  const bool keeps_all = thread.shared->choices.keeps_stack;
  // For each operand, the next element that is in a new line.
  std::array<uint64_t, 2> next{access.points[0] != WideAccess::kNone ? 0 : count,
                               access.points[1] != WideAccess::kNone ? 0 : count};
  for (int side = 0; side = next[1] < next[0] ? 1 : 0, next[side] < count && thread.is_recording;) {
    const uint64_t address = thread.string_starts[side] + next[side] * step;
    add_checked(thread, site, access.points[side], address);
    const uint64_t rest_of_line = step < 0 ? address % kLineBytes : ~address % kLineBytes;
    next[side] += keeps_all ? 1 : 1 + (rest_of_line >> __builtin_ctz(access.element_bytes));
  }
}

uint64_t active_elements(const ThreadState& thread, const WideAccess& access) {
  if (!access.has_vector_mask)
    return at<uint64_t>(address_of(&thread.mask)) & UINT64_MAX >> (64 - access.element_count);
  uint64_t active = 0;
  for (uint64_t index = 0; index < access.element_count; ++index) {
    const uint64_t top_byte = thread.mask[(index + 1) * access.element_bytes - 1];
    active |= top_byte >> 7 << index;
  }
  return active;
}

/// The whole operand if all of it is active, and else its first active element. It is one access
/// even if it spans two lines, so that the order of references does not depend on alignment.
void add_masked(ThreadState& thread, const WideSite& site) {
  const WideAccess& access = site.access;
  const uint64_t start = thread.string_starts[0];
  const uint64_t active = active_elements(thread, access);
  if (active == UINT64_MAX >> (64 - access.element_count)) {
    add_checked(thread, site, access.points[1], start);
  } else if (active != 0) {
    add_checked(thread, site, access.points[0],
                start + __builtin_ctzll(active) * uint64_t{access.element_bytes});
  }
}

void add_gather(ThreadState& thread, const WideSite& site) {
  const WideAccess& access = site.access;
  for (uint64_t active = active_elements(thread, access); active != 0; active &= active - 1) {
    const uint64_t place =
        address_of(&thread.indices[__builtin_ctzll(active) * access.index_bytes]);
    const int64_t index = access.index_bytes == 4 ? at<int32_t>(place) : at<int64_t>(place);
    add_checked(thread, site, access.points[0], thread.string_starts[0] + index * access.scale);
  }
}

}  // namespace

void add_wide_accesses(ThreadState& thread, const WideSite& site) {
  if (site.kind == SiteKind::string) add_string(thread, site);
  if (site.kind == SiteKind::masked) add_masked(thread, site);
  if (site.kind == SiteKind::gather) add_gather(thread, site);
}

}  // namespace refprof::native
