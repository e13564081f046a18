// Valgrind's requests for custom allocators do what Memcheck's manual says.
#include <fmt/core.h>

#include <map>

#include "support/workspace.h"

namespace refprof {
namespace {

using testing::ElementsAre;

constexpr uint64_t kPoolBase = 0x10000000;
constexpr const char* kMempools = SAFETY_PROGRAMS "safety_mempools";
/// VALGRIND_MEMPOOL_METAPOOL, and with it VALGRIND_MEMPOOL_AUTO_FREE.
constexpr const char* kMetapool = "create 1 2";
constexpr const char* kAutoFreePool = "create 1 3";

class Mempools : public testing::Test, protected Workspace {
 protected:
  /// For each "touch" step, the object that it fell in as "OFFSET+BYTES", or "none".
  Words touched(const Words& steps) const {
    Words words{"record", "-o", "/dev/null", "--trace", "trace", "--", kMempools};
    words.insert(words.end(), steps.begin(), steps.end());
    output(words);
    return touched_in("trace");
  }

  Words touched_in(const std::string& trace) const {
    std::map<std::string, std::string> live;
    Words objects;
    for (const nlohmann::json& row : json({"dump", trace})) {
      const uint64_t offset = std::stoull(row.at("address").get<std::string>(), {}, 16) - kPoolBase;
      if (offset >= 1 << 16) continue;
      const std::string object = row.at("object");
      if (row.at("op") == "A") live[object] = fmt::format("{}+{}", offset, int(row.at("size")));
      if (row.at("op") == "F") live.erase(object);
      if (row.at("op") == "W") objects.push_back(object == "other" ? "none" : live.at(object));
    }
    return objects;
  }
};

TEST_F(Mempools, TrimKeepsThePartsWithinTheRange) {
  EXPECT_THAT(
      touched({"create 1 0", "alloc 1 0 32", "alloc 1 64 128", "alloc 1 256 16", "alloc 1 320 128",
               "alloc 1 512 8", "trim 1 128 256", "touch 8", "touch 72", "touch 130", "touch 260",
               "touch 330", "touch 400", "touch 512", "free 1 128", "touch 130"}),
      ElementsAre("none", "none", "128+64", "256+16", "320+64", "none", "none", "none"));
}

TEST_F(Mempools, AutoFreeEndsTheBlocksInsideAndAPlainMetapoolDoesNot) {
  Words steps{"",          "alloc 1 64 1024", "block 64 32", "block 128 32", "block 2048 32",
              "touch 64",  "touch 600",       "free 1 64",   "touch 64",     "touch 130",
              "touch 600", "touch 2048",      "unblock 64",  "touch 64"};
  steps[0] = kAutoFreePool;
  EXPECT_THAT(touched(steps),
              ElementsAre("64+32", "64+1024", "none", "none", "none", "2048+32", "none"));
  steps[0] = kMetapool;
  EXPECT_THAT(touched(steps),
              ElementsAre("64+32", "64+1024", "64+32", "128+32", "none", "2048+32", "none"));
}

TEST_F(Mempools, ObjectsOfTwoPoolsAtOnePlaceStayApart) {
  EXPECT_THAT(touched({"create 1 0", "create 2 0", "alloc 1 64 64", "alloc 2 64 64", "free 2 64",
                       "touch 64", "alloc 2 64 16", "destroy 1", "touch 64", "touch 100"}),
              ElementsAre("64+64", "64+16", "none"));
}

TEST_F(Mempools, AChangedChunkKeepsTheBlocksInsideIt) {
  EXPECT_THAT(touched({kAutoFreePool, "alloc 1 64 256", "block 64 32", "block 256 32",
                       "change 1 64 64 512", "touch 64", "touch 500", "resize 64 32 48",
                       "touch 100", "trim 1 0 192", "touch 64", "touch 150", "touch 256"}),
              ElementsAre("64+32", "64+512", "64+48", "64+48", "64+128", "none"));
}

TEST_F(Mempools, AMovedPoolAnswersToItsNewName) {
  const Words steps{"exists 1",  "create 1 0", "exists 1",  "alloc 1 64 16",
                    "move 1 2",  "exists 1",   "exists 2",  "touch 64",
                    "free 2 64", "touch 64",   "destroy 2", "exists 2"};
  EXPECT_THAT(touched(steps), ElementsAre("64+16", "none"));
  // Outside Valgrind, no pool exists for the program.
  Words recorded{"record", "--recorder", "valgrind", "-o", "/dev/null", "--", kMempools};
  Words checked{"valgrind", "--tool=memcheck", kMempools};
  for (Words* words : {&recorded, &checked})
    words->insert(words->end(), steps.begin(), steps.end());
  EXPECT_EQ(output(recorded), run_and_capture({checked}).out);
}

TEST_F(Mempools, AForkedChildKnowsWhatLiesInsideWhat) {
  output({"record", "--follow-children", "-o", "%p.refprof", "--trace", "%p.trace", "--", kMempools,
          "block 4096 8", kMetapool, "alloc 1 64 256", "block 64 32", "fork", "touch 64",
          "touch 200"});
  Words objects;
  for (const std::string& name : files()) {
    if (name.ends_with(".trace") && objects.empty()) objects = touched_in(name);
  }
  EXPECT_THAT(objects, ElementsAre("64+32", "64+256"));
}

}  // namespace
}  // namespace refprof
