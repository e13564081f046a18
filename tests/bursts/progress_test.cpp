// How far long work says that it is.
#include <gmock/gmock.h>

#include <random>

#include "bursts/generated_run.h"
#include "features/output/terminal.h"
#include "input/foreign/any_trace.h"
#include "input/trace/native.h"
#include "program/objects/recording.h"
#include "support/memory_files.h"
#include "support/workspace.h"

namespace refprof {
namespace {

TEST(ProgressText, HasTheTimeLeftIfTheEndIsKnownAndElseTheTimeTaken) {
  Progress progress;
  progress.begin("recording", "accesses");
  progress.done = 1200;
  EXPECT_EQ(progress_text(progress, 3725), "recording: 1,200 accesses, 1:02:05 so far");
  progress.share = 0.25;
  EXPECT_EQ(progress_text(progress, 30), "recording: 1,200 accesses, 25%, 1:30 left");
  progress.begin("trying changes", nullptr, 8);
  progress.done = 4;
  EXPECT_EQ(progress_text(progress, 7), "trying changes: 50%, 0:07 left");
  progress.begin("selecting");
  EXPECT_EQ(progress_text(progress, 7), "selecting");
}

constexpr uint64_t kRandomLoads = 5'000'000;

void play_random_loads(EventSink& sink) {
  sink.on_event(AccessPoint{4096, 8});
  std::minstd_rand random(1);
  std::vector<Access> loads(50'000);
  for (uint64_t count = 0; count < kRandomLoads; count += loads.size()) {
    for (Access& load : loads) load = {0, random()};
    sink.on_accesses(loads);
  }
}

/// The share that is shown when `references` have been read.
double share_after(uint64_t references, std::shared_ptr<Source> source,
                   const ReferenceOptions& window) {
  struct Watcher final : ReferenceSink {
    void on_references(uint32_t /*thread*/, std::span<const Reference> batch) override {
      if ((count += batch.size()) <= wanted) share = progress.share_done();
    }
    Progress progress;
    uint64_t count = 0;
    uint64_t wanted = 0;
    std::optional<double> share;
  } watcher;
  watcher.wanted = references;
  Recording(std::move(source), {window}, watcher.progress).read(watcher);
  return watcher.share.value_or(-1);
}

TEST(ProgressOfAPass, FollowsTheFileOrTheWindow) {
  const Workspace here;
  here.write("trace", written_by([](File& file) {
               TraceWriter writer(file);
               play_random_loads(writer);
               writer.finish({});
             }));
  // The reader is up to three chunks ahead.
  EXPECT_NEAR(share_after(kRandomLoads / 2, stored_trace(here.path("trace")), {}), 0.55, 0.15);
  const auto unsized = std::make_shared<GeneratedRun>(play_random_loads);
  EXPECT_EQ(share_after(1'000'000, unsized, {}), -1);
  EXPECT_NEAR(share_after(500'000, unsized, {.skip = 1'000'000, .limit = 1'000'000}), 0.75, 0.06);
}

}  // namespace
}  // namespace refprof
