// Tests the ring's control records and CSV profiles when they are cut at any byte.
#include "analysis/profile/event_counts.h"
#include "foreign/read_back.h"
#include "fuzz/targets.h"
#include "input/record/chunk_decoder.h"

namespace refprof {
namespace {

TEST(LiveChannel, ReportsACutInsideARecordAndGivesWhatPrecedesIt) {
  const std::vector<Access> accesses{{0, 1}, {0, 2}, {0, 3}, {0, 4}};
  std::string controls;
  std::vector<size_t> boundaries;
  for (const std::string& control : sample_controls()) {
    boundaries.push_back(controls.size());
    controls += control;
  }
  ReadTrace whole;
  ASSERT_TRUE(ChunkDecoder(whole).decode(accesses, controls));
  for (size_t size = 0; size < controls.size(); ++size) {
    ReadTrace cut;
    cut.points = whole.points;
    EXPECT_EQ(ChunkDecoder(cut).decode(accesses, controls.substr(0, size)),
              std::ranges::binary_search(boundaries, size));
    EXPECT_EQ(std::ranges::mismatch(cut.events, whole.events).in1, cut.events.end());
    // The first record names a module that has no file, and so gives no event.
    const auto records = std::ranges::upper_bound(boundaries, size) - boundaries.begin() - 1;
    EXPECT_EQ(std::ssize(cut.events), std::max<ptrdiff_t>(records - 1, 0)) << size;
  }
}

TEST(CsvProfile, IsRefusedOrAPrefixWhenCutAtAnyByte) {
  const std::string text = "event,count\nmain,900\n\"a,b\",80\nlast,7\n";
  for (size_t size = 0; size < text.size(); ++size) {
    const std::string cut = text.substr(0, size);
    const bool ends_row =
        size > text.find('\n') + 1 && (cut.back() == '\n' || isdigit(cut.back()) != 0);
    if (ends_row) {
      EXPECT_EQ(event_counts_as_csv(parse_event_counts(cut, "in")),
                cut.back() == '\n' ? cut : cut + '\n');
    } else {
      EXPECT_THAT([&] { parse_event_counts(cut, "in"); }, FailsWith("in: ", "line")) << cut;
    }
  }
}

}  // namespace
}  // namespace refprof
