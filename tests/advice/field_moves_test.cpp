// Rearranged fields must stay apart, or a replay would overstate the gain.

#include "features/advise/survey.h"

#include <gtest/gtest.h>

#include <set>

#include "support/properties.h"

namespace refprof {
namespace {

TEST(FieldMoves, PutNoTwoBytesInOnePlace) {
  EXPECT_TRUE(rc::check([] {
    Site site{.is_array = pick(0, 1) == 1};
    std::vector<uint32_t> hot;
    for (uint32_t index = 0, count = pick(1, 12); index < count; ++index) {
      site.layout.fields.push_back({"", "", site.layout.size_bytes, 8UL * pick(1, 4), 8});
      site.layout.size_bytes += site.layout.fields.back().size_bytes;
      if (index == 0 || pick(0, 1) == 1) hot.insert(hot.begin(), index);
    }
    const FieldMove move = move_fields(site, static_cast<FieldChange>(pick(1, 2)), hot);
    const uint64_t size = site.layout.size_bytes;
    std::set<uint64_t> places;
    for (uint64_t byte = 0; byte < 3 * size; ++byte) {
      const Step step{.address = 4096 + byte, .offset = site.is_array ? byte : byte % size};
      places.insert(
          move.address_of(step, site.is_array ? 0 : kMovedHeap + byte / size * move.new_bytes));
    }
    RC_ASSERT(places.size() == 3 * size);
  }));
}

}  // namespace
}  // namespace refprof
