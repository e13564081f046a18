// Tests the readers on traces that other tools wrote.
#include <set>

#include "base/process.h"
#include "foreign/read_back.h"

namespace refprof {
namespace {

/// Loads, stores and threads.
using TraceCounts = std::array<size_t, 3>;

TraceCounts counts_of(const ReadTrace& trace) {
  const size_t stores = std::ranges::count_if(trace.accesses, &PlainAccess::is_store);
  std::set<uint32_t> threads;
  for (const PlainAccess& access : trace.accesses) threads.insert(access.thread);
  return {trace.accesses.size() - stores, stores, threads.size()};
}

TEST(RealTraces, HaveTheirKnownCounts) {
  const std::filesystem::path folder = REFPROF_SAMPLE_TRACES;
  if (!exists(folder)) GTEST_SKIP() << "set REFPROF_SAMPLE_TRACES";
  for (const auto& [name, counts] : std::map<std::string, TraceCounts>{
           {"drmemtrace.threadsig.x64.tracedir", {172208, 100150, 9}},
           {"drmemtrace.small.x64.trace", {42, 14, 1}},
           {"offline-legacy-trace.gz", {26381, 16308, 5}},
           {"drmemtrace.allasm_x86_64.trace.zip", {0, 0, 0}},
           {"static.lackey.xz", {7928 + 25, 1516 + 25, 1}}}) {
    const ReadTrace trace = read_path(folder / name);
    EXPECT_EQ(counts_of(trace), counts) << name;
    EXPECT_FALSE(trace.end.truncated) << name;
    EXPECT_THAT(trace.end.warnings, testing::SizeIs(1)) << name;
  }
}

class RealLackey : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(, RealLackey, testing::Values("--time-stamp=no", "--time-stamp=yes"));

TEST_P(RealLackey, GivesEveryAccessOfItsLog) {
  const CapturedRun run = run_and_capture(
      {{"valgrind", "--tool=lackey", "--trace-mem=yes", "--trace-sched=yes", GetParam(), "true"}});
  ASSERT_TRUE(run.status.succeeded()) << run.err;
  const auto lines = [&](const char* start) {
    size_t count = 0;
    for (size_t at = 0; (at = run.err.find(start, at + 1)) != std::string::npos;) ++count;
    return count;
  };
  const ReadTrace trace = read_bytes(run.err);
  EXPECT_GT(trace.accesses.size(), 1000);
  EXPECT_THAT(counts_of(trace),
              ElementsAre(lines("\n L ") + lines("\n M "), lines("\n S ") + lines("\n M "), 1));
  EXPECT_FALSE(trace.end.truncated);
  EXPECT_THAT(trace.end.warnings, ElementsAre(HasSubstr("lacks allocations")));
}

}  // namespace
}  // namespace refprof
