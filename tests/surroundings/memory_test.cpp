// Recording programs with many threads, unusual stacks and arenas.
#include <sstream>

#include "surroundings/marks.h"

namespace refprof {
namespace {

using testing::HasSubstr;
using testing::Not;

using Memory = Marks;

int count_of(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST_F(Memory, HundredsOfThreadsAreKeptApart) {
  record({"--trace", "trace"}, {kSubject, "threads"});
  const nlohmann::json whole = report();
  EXPECT_EQ(whole.at("threads"), 601);
  EXPECT_EQ(references_in(whole), 20'000 + 599 * 100);
  ASSERT_EQ(whole.at("by_thread").size(), 601U);
  uint64_t hot = 0;
  for (const nlohmann::json& thread : whole.at("by_thread")) {
    EXPECT_LE(thread.at("hot_references"), thread.at("references"));
    hot += thread.at("hot_references").get<uint64_t>();
  }
  EXPECT_EQ(hot, whole.at("hot_references"));
  EXPECT_THAT(output({"report", "profile"}), HasAll({"Thread ", "591 others", "in 600 threads"}));

  // Threads are numbered as they first run, which need not be the order of their creation.
  const nlohmann::json& by_thread = whole.at("signatures").at(0).at("by_thread");
  const nlohmann::json busy = *std::max_element(
      by_thread.begin(), by_thread.end(),
      [](const nlohmann::json& a, const nlohmann::json& b) { return a.at("heat") < b.at("heat"); });
  const std::string number = busy.at("thread").dump();
  const nlohmann::json hottest =
      json({"report", "profile", "--thread", number}).at("signatures").at(0);
  EXPECT_EQ(hottest.at("pcs").at(0).at("function"), "mark");
  EXPECT_NEAR(hottest.at("heat").get<double>(), 20'000, 60);
  EXPECT_THAT(run({"report", "profile", "--thread", "601"}), IsRefusal({"profile: thread 601"}));
  output({"analyze", "trace", "--thread", number, "-o", "profile"});
  EXPECT_EQ(marks(), 20'000);
}

TEST_F(Memory, CoroutineSignalAndThreadStacksAreLeftOutWhereverTheyLie) {
  record({}, {kSubject, "stacks"});
  EXPECT_EQ(marks(), 6 * 10 + 2);
}

TEST_F(Memory, ALoadCountsThoughItsResultIsUnused) {
  record({}, {kSubject, "unused"});
  EXPECT_EQ(references_in(report(), "load_in_vain"), 2);
}

TEST_F(Memory, AnnotatedObjectsNestInTheirArena) {
  for (const char* style : {"refprof", "mempool", "malloclike"}) {
    EXPECT_THAT(record({"--trace", "trace"}, {kSubject, "arena", style}), Not(HasSubstr("arena")))
        << style;
    const nlohmann::json touched = report().at("signatures").at(0).at("touches").at(0);
    EXPECT_EQ(touched.at("allocations"), 200) << style;
    EXPECT_THAT(touched.at("function").get<std::string>(), HasSubstr("use_arena"));
    // Freeing the arena frees the objects that are left in it.
    const std::string rows = output({"dump", "trace", "--format", "csv", "--skip", "300k"});
    std::istringstream lines(rows);
    std::string heap_rows;
    for (std::string line; std::getline(lines, line);) {
      if (line[0] == 'F') heap_rows += line + '\n';
    }
    EXPECT_EQ(count_of(heap_rows, ",24,"), 200) << style;
    EXPECT_EQ(count_of(heap_rows, ",1048576,"), 1) << style;
  }
}

TEST_F(Memory, AnArenaWithoutAnnotationsIsPointedOut) {
  record({}, {kSubject, "arena", "none"});
  EXPECT_THAT(output({"report", "profile"}),
              HasAll({"huge blocks", "use_arena", "--granularity line", "REFPROF_POOL_ALLOC"}));
  EXPECT_THAT(record({}, {kSubject, "arena", "mapped"}),
              HasAll({"no allocator was seen", "REFPROF_POOL_ALLOC"}));
}

}  // namespace
}  // namespace refprof
