// Samples on their way from a trace through a profile and a merge into a report.
#include "input/trace/native.h"
#include "support/memory_files.h"
#include "support/test_trace.h"
#include "support/workspace.h"

namespace refprof {
namespace {

constexpr uint64_t kLibrary = 0x7f0000000000;

/// The program spends `own_ms` in itself, and 300 ms in a library that it calls from two places.
TestTrace sampled_trace(uint64_t own_ms) {
  TestTrace trace = TestTrace::of_program().walk_list(10, 10);
  trace.add(ModuleLoad{"/usr/lib/libnonexistent.so.1", "lib", kLibrary, 4096, kLibrary});
  const uint64_t code = TestTrace::kCode;
  trace.thread(1).add(Sample{{code + 1}, own_ms * 1'000'000});
  trace.add(Sample{{code + 1}, 0, 1'000'000});
  trace.add(Sample{{kLibrary + 8, kLibrary + 99, code + 2, code + 7}, 100'000'000});
  trace.add(Sample{{kLibrary + 9, code + 2}, 150'000'000});
  trace.add(Sample{{kLibrary + 8, code + 3}, 50'000'000});
  trace.add(Sample{{kLibrary + 8, code + 3}, 0, 3'000'000});
  return trace.walk_list(10, 10);
}

TEST(Samples, KeepTheirPlacesInATrace) {
  const TestTrace trace = sampled_trace(700);
  MemoryInput input(trace.bytes(), "trace");
  TestTrace read;
  read_native_trace(input, read);
  EXPECT_TRUE(read.steps() == trace.steps());
}

TEST(Samples, ChargeALibraryToTheCallsOfTheUser) {
  const Workspace here;
  sampled_trace(700).save(here.path("a.trace"));
  here.output({"analyze", "a.trace"});
  const nlohmann::json report = here.json({"report", "a.refprof"}).flatten();
  EXPECT_EQ(report.at("/cpu_seconds"), 1);
  EXPECT_EQ(report.at("/functions/1/module"), "/usr/lib/libnonexistent.so.1");
  EXPECT_DOUBLE_EQ(report.at("/functions/1/time_share"), 0.3);
  EXPECT_EQ(report.at("/library_calls/0/offset"), "0x1002");
  EXPECT_DOUBLE_EQ(report.at("/library_calls/0/time_share"), 0.25);
  EXPECT_DOUBLE_EQ(report.at("/library_calls/1/reference_share"), 0.75);
  EXPECT_THAT(here.output({"report", "a.refprof"}),
              testing::ContainsRegex("\n +5.0% +75.0% +app\\+0x1003\n"));
  EXPECT_THAT(here.output({"report", "--format", "html", "a.refprof"}),
              testing::HasSubstr("unnamed code in libnonexistent.so.1"));
}

TEST(Samples, CountAlikeForEachProfileOfAScaledMerge) {
  const Workspace here;
  for (const auto& [name, own_ms] : {std::pair("a.trace", 700), {"b.trace", 2700}}) {
    sampled_trace(own_ms).save(here.path(name));
    here.output({"analyze", name});
  }
  here.output({"merge", "-o", "both.refprof", "a.refprof", "b.refprof"});
  const nlohmann::json report = here.json({"report", "both.refprof"}).flatten();
  EXPECT_NEAR(report.at("/cpu_seconds"), 4, 1e-9);
  EXPECT_NEAR(report.at("/functions/0/time_share"), (0.7 + 0.9) / 2, 1e-9);
}

}  // namespace
}  // namespace refprof
