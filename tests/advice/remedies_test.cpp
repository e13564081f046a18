// Each kind of change on its example: it is found at the right line, and is gone once it is made.

#include <absl/strings/str_split.h>

#include "advice/findings.h"
#include "support/workspace.h"

namespace refprof {
namespace {

using testing::Contains;
using testing::Not;

class Remedies : public testing::Test, protected Workspace {
 protected:
  /// The caches are small, so that short runs do not fit in them.
  nlohmann::json advise(const std::string& command,
                        const char* caches = "8k,8,64+32k,8,64+128k,8,64") const {
    Words words{"advise", "--cache", caches, "--"};
    for (const std::string& word : Words(absl::StrSplit(EXAMPLES + command, ' ')))
      words.push_back(word);
    return json(words);
  }

  static Words kinds_in(const nlohmann::json& advice) {
    Words kinds;
    for (const nlohmann::json& finding : advice.at("findings")) kinds.push_back(finding.at("kind"));
    return kinds;
  }

  /// The first finding, which has that kind and lies at a line with that text.
  nlohmann::json expect_cured(const std::string& command, const std::string& kind,
                              const std::string& text) const {
    nlohmann::json finding = advise(command).at("findings").at(0);
    EXPECT_EQ(finding.at("kind"), kind);
    const Words lines = absl::StrSplit(read_file(finding.at("file").get<std::string>()), '\n');
    EXPECT_THAT(lines.at(finding.at("line").get<size_t>() - 1), testing::HasSubstr(text));
    EXPECT_GT(finding.at("gain_range").at(1), finding.at("gain_range").at(0));
    EXPECT_THAT(kinds_in(advise(command + " fixed")), Not(Contains(kind)));
    return finding;
  }
};

TEST_F(Remedies, AColumnWalkIsInterchanged) {
  const nlohmann::json finding =
      expect_cured("loops columns 300 2", "interchange", "cells[row * n + column]");
  EXPECT_THAT(finding.at("check").get<std::string>(), HasAll({"legal"}));
}

TEST_F(Remedies, ATranspositionIsTiled) {
  EXPECT_LE(expect_cured("loops transpose 600 1", "tile", "from[j * n + i]").at("tile_size"), 128);
}

TEST_F(Remedies, ATableThatIsReadForEachQueryIsTiled) {
  const nlohmann::json finding = finding_of_kind(advise("loops pairs 16000 12"), "tile");
  // A quarter of the second level holds 128 entries.
  EXPECT_EQ(finding.at("tile_size"), 128);
  EXPECT_THAT(kinds_in(advise("loops pairs 16000 12 fixed", "8k,8,64+256k,8,64")),
              testing::IsEmpty());
}

TEST_F(Remedies, AHashTableIsPrefetchedByItsKeys) {
  const nlohmann::json finding =
      expect_cured("loops lookups 60000 2", "prefetch", "table[slot_of(keys[i]");
  const std::string key =
      "table[slot_of(keys[i + " + finding.at("prefetch_distance").dump() + "], size)]";
  EXPECT_THAT(finding.at("sketch").get<std::string>(), HasAll({"__builtin_prefetch(&" + key}));
}

TEST_F(Remedies, RowsThatSplitVectorsAreAligned) {
  if (!__builtin_cpu_supports("avx")) GTEST_SKIP() << "the example needs AVX";
  expect_cured("loops rows 41 500", "align", "cells[");
}

TEST_F(Remedies, AStructWithPaddingIsPackedOnceForAllItsArrays) {
  const nlohmann::json advice = advise("structures records 10000 6");
  EXPECT_THAT(kinds_in(advice), testing::ElementsAre("pack"));
  const nlohmann::json& finding = advice.at("findings").at(0);
  EXPECT_THAT(finding.at("fields"),
              testing::ElementsAre("value", "time", "sensor", "unit", "quality"));
  EXPECT_EQ(finding.at("node_bytes"), 24);
  // Some of them are the C library's copies.
  for (const nlohmann::json& traversal : advice.at("traversals"))
    EXPECT_THAT(traversal.at("file").get<std::string>(), testing::EndsWith("structures.cpp"));
  EXPECT_THAT(kinds_in(advise("structures records 10000 6 fixed")), testing::IsEmpty());
}

TEST_F(Remedies, FalseSharingIsPaddedAndTrueSharingIsNamed) {
  const nlohmann::json sides =
      expect_cured("structures counters 10000 8", "pad", "++tally.hits").at("sharing").at("sides");
  EXPECT_EQ(sides[0].at("field"), "hits");
  EXPECT_EQ(sides[0].at("element"), sides[0].at("thread"));
  EXPECT_EQ(sides[1].at("element"), 1 - sides[0].at("element").get<int>());

  const nlohmann::json shared = advise("structures total 10000 8");
  EXPECT_THAT(kinds_in(shared), testing::IsEmpty());
  EXPECT_THAT(shared.at("diagnosis").dump(), HasAll({"true sharing"}));
}

TEST_F(Remedies, NodesGiveWayToAHashTableOrAnArray) {
  const nlohmann::json search = advise("structures search 4000 4").at("findings").at(0);
  EXPECT_THAT(search.at("file").get<std::string>(), testing::EndsWith("structures.cpp"));
  EXPECT_THAT(search.at("sketch").get<std::string>(), HasAll({"std::unordered_map<long, long>"}));
  const nlohmann::json queue =
      expect_cured("structures queue 10000 10", "container", "item : queue");
  EXPECT_THAT(queue.at("sketch").get<std::string>(), HasAll({"std::vector<long>"}));
}

TEST_F(Remedies, ShortChainsGetNoPoolsAndRandomSearchesGainLittleFromACopy) {
  const nlohmann::json advice = advise("structures search 8000 4 fixed");
  for (const char* list : {"findings", "rejected"}) {
    for (const nlohmann::json& finding : advice.at(list)) {
      EXPECT_NE(finding.at("placement"), "by-instance");
      if (finding.at("placement") != "by-visit") continue;
      // Its nodes shrink from 32 bytes to 24, and no more than that may count.
      EXPECT_LT(finding.at("loop_gain"), 1.35);
    }
  }
}

TEST_F(Remedies, ADenseRunGetsADiagnosisAndItsWorkingSet) {
  const nlohmann::json advice = advise("loops stream 24000 10");
  EXPECT_THAT(advice.at("findings"), testing::IsEmpty());
  EXPECT_EQ(advice.at("forecast"), nullptr);
  EXPECT_THAT(advice.at("diagnosis").dump(),
              HasAll({"in scale at loops.c", "limit", "tried", "does not see"}));
  // The two arrays have 375 KiB. That is 6,000 lines, which are filled once and read ten times.
  for (const nlohmann::json& point : advice.at("working_set")) {
    const double share = point.at("miss_share");
    if (point.at("cache_bytes") == 128 << 10) {
      EXPECT_NEAR(share * advice.at("references").get<double>(), 66'000, 20'000);
    } else if (point.at("cache_bytes") == 1 << 20) {
      EXPECT_LT(share, 0.02);
    }
  }
  EXPECT_EQ(advice.at("sites").at(0).at("working_set").size(), advice.at("working_set").size());
}

TEST_F(Remedies, ASmallInputIsToldAtWhichSizeItsProblemAppears) {
  const char* caches = "32k,8,64+256k,8,64+1m,16,64";
  const nlohmann::json advice = advise("loops lookups 8000 16", caches);
  EXPECT_THAT(advice.at("findings"), testing::IsEmpty());
  const nlohmann::json& forecast = advice.at("forecast");
  ASSERT_THAT(forecast.at("kinds"), testing::ElementsAre("prefetch"));
  const int factor = forecast.at("bytes_then").get<int>() / forecast.at("bytes_now").get<int>();
  EXPECT_THAT(kinds_in(advise("loops lookups " + std::to_string(8000 * factor) + " 2", caches)),
              Contains("prefetch"));
}

TEST_F(Remedies, TheMachineIsMeasuredOnceAndAgainIfItsFileIsDamaged) {
  Command run = command({"advise", "--format", "json", "--", "true"});
  run.environment = {{"XDG_CACHE_HOME", path("cache")}};
  const auto machine = [&] {
    return nlohmann::json::parse(run_and_capture(run).out).at("machine");
  };
  // On a busy machine a measurement can be implausible. It is then dropped, and the next run tries
  // again.
  nlohmann::json first = machine();
  for (int tries = 1; tries < 6 && first.at("measured") == false; ++tries) first = machine();
  ASSERT_EQ(first.at("measured"), true);
  EXPECT_GT(first.at("memory_latency_ns"), first.at("cache_latencies_ns").at(0));
  EXPECT_EQ(machine(), first);
  write_file(std::filesystem::directory_iterator(path("cache/refprof"))->path(), "0 -1 x");
  EXPECT_GT(machine().at("memory_latency_ns"), 1);
}

}  // namespace
}  // namespace refprof
