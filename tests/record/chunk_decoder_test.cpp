// Tests decoding a ring's chunks, whole and damaged.
#include "input/record/chunk_decoder.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "abi/ring_format.h"
#include "input/record/valgrind_diagnosis.h"
#include "record/collected_trace.h"
#include "support/errors.h"

namespace refprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string control(uint16_t kind, uint32_t position, const std::vector<uint64_t>& words) {
  const ControlHeader header{kind, static_cast<uint16_t>(words.size()), position};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  for (const uint64_t& word : words)
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
  return bytes;
}

const std::vector<Access> kThreeAccesses = {{0, 10}, {0, 20}, {0, 30}};
const std::string kPointRecord = control(kControlAccessPoint, 0, {0x400, 8, 1, 0});

TEST(ChunkDecoder, PutsEventsAmongAccesses) {
  CollectedTrace trace;
  EXPECT_TRUE(
      ChunkDecoder(trace).decode(kThreeAccesses, kPointRecord + control(kControlFree, 2, {99})));
  EXPECT_EQ(trace.events, (std::vector<Event>{AccessPoint{0x400, 8, AccessKind::store}, Free{99}}));
  EXPECT_THAT(trace.positions, ElementsAre(0, 2));
  EXPECT_EQ(trace.references.size(), 3);
}

TEST(ChunkDecoder, StopsAtDamage) {
  const std::string good = kPointRecord + control(kControlFree, 2, {99});
  for (const std::string& damage :
       {control(kControlFree, 4, {1}), control(kControlFree, 1, {1}), control(kControlFree, 2, {}),
        control(99, 2, {1}), control(kControlFree, 2, {1}).substr(0, 12), std::string("x")}) {
    CollectedTrace trace;
    EXPECT_FALSE(ChunkDecoder(trace).decode(kThreeAccesses, good + damage));
    EXPECT_EQ(trace.events.size(), 2);
    EXPECT_EQ(trace.references.size(), 2);
  }
}

TEST(ChunkDecoder, NeverRepeatsOrInventsAccesses) {
  EXPECT_TRUE(rc::check([](const std::vector<std::vector<uint64_t>>& payloads) {
    std::string controls = kPointRecord;
    for (const std::vector<uint64_t>& words : payloads) {
      controls += control(*rc::gen::inRange<uint16_t>(0, kControlPoolFree + 2),
                          *rc::gen::inRange(0, 5), words);
    }
    CollectedTrace trace;
    const bool intact = ChunkDecoder(trace).decode(kThreeAccesses, controls);
    RC_ASSERT(!intact || trace.references.size() == kThreeAccesses.size());
    for (size_t i = 0; i < trace.references.size(); ++i) {
      RC_ASSERT(trace.references[i].address == uint64_t{kThreeAccesses.at(i).address});
    }
  }));
}

TEST(Diagnosis, QuotesValgrindsOwnFailure) {
  const std::string log = "==7== a remark\nvalgrind: the 'impossible' happened\n";
  EXPECT_THAT(why_not_started({1}, log), testing::HasSubstr("'impossible'"));
  const TraceEnd end = diagnose_valgrind({.status = {1}}, log, "");
  EXPECT_TRUE(end.truncated);
  EXPECT_THAT(end.warnings.at(0), testing::HasSubstr("'impossible'"));
}

}  // namespace
}  // namespace refprof
