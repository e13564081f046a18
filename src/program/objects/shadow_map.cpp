// Divides an entry when a part of it is set, and reuses its tables once all of it is.
#include "program/objects/shadow_map.h"

namespace refprof {

namespace {

/// Calls `visit(index, first, last)` for the part of a range in each aligned 2^bits bytes.
template <typename Visit>
void for_each_aligned_part(uint64_t first, uint64_t last, int bits, Visit visit) {
  for (uint64_t index = first >> bits; index <= last >> bits; ++index) {
    visit(index, std::max(first, index << bits), std::min(last, ((index + 1) << bits) - 1));
  }
}

}  // namespace

uint32_t ShadowMap::find_far(uint64_t address) const {
  const auto span = far_spans_.find(address >> kSpanBits);
  return span == far_spans_.end() ? 0 : near().find_in(span->second, address);
}

void ShadowMap::fill(uint64_t first, uint64_t last, uint32_t value) {
  for_each_aligned_part(first, last, kSpanBits, [&](uint64_t index, uint64_t from, uint64_t to) {
    uint32_t& span = from < kNearLimit ? near_spans_.as<uint32_t>()[index] : far_spans_[index];
    span = fill_span(span, from, to, value);
  });
}

inline uint32_t ShadowMap::fill_span(uint32_t span, uint64_t first, uint64_t last, uint32_t value) {
  const bool is_whole = (last - first + 1) >> kSpanBits != 0;
  if (span < kTable) {
    if (is_whole) return value;
    span = add_table(unused_span_tables_, kPages, span);
  }
  for_each_aligned_part(first, last, kPageBits, [&](uint64_t index, uint64_t from, uint64_t to) {
    const uint64_t slot = start_of(span) + index % kPages;
    // The tables may move.
    const uint32_t page = fill_page(tables_[slot], from, to, value);
    tables_[slot] = page;
  });
  if (!is_whole) return span;
  unused_span_tables_.push_back(span);
  return value;
}

inline uint32_t ShadowMap::fill_page(uint32_t page, uint64_t first, uint64_t last, uint32_t value) {
  if ((last - first + 1) >> kPageBits != 0) {
    if (page >= kTable) unused_page_tables_.push_back(page);
    return value;
  }
  if (page < kTable) page = add_table(unused_page_tables_, kGranules, page);
  uint32_t* const granules = &tables_[start_of(page)];
  std::fill(granules + (first >> kGranuleBits) % kGranules,
            granules + (last >> kGranuleBits) % kGranules + 1, value);
  return page;
}

uint32_t ShadowMap::add_table(std::vector<uint32_t>& unused, uint32_t entries, uint32_t value) {
  if (unused.empty()) {
    unused.push_back(kTable + static_cast<uint32_t>(tables_.size() / kGranules));
    tables_.extend(entries);
  }
  const uint32_t table = unused.back();
  unused.pop_back();
  std::fill_n(&tables_[start_of(table)], entries, value);
  return table;
}

}  // namespace refprof
