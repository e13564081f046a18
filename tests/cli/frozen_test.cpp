// Files that released versions wrote. Never regenerate them: add a sample for each new version.
// Version 1 is of a static program that walks a list of 30 nodes in two threads, with --keep-stack.
// Version 2 is of a static program that walks a list of 200 nodes and prefetches.
#include "base/bytes.h"
#include "support/workspace.h"

namespace refprof {
namespace {

std::string frozen(const std::string& name) { return REFPROF_SOURCE_DIR "/tests/frozen/" + name; }

void expect_same_report(const std::string& version, int references) {
  const nlohmann::json now = Workspace().json({"report", frozen(version + ".refprof")}).flatten();
  const nlohmann::json then =
      nlohmann::json::parse(decompress(read_file(frozen(version + ".report.json.zst")), 1 << 24))
          .flatten();
  ASSERT_EQ(then.at("/references"), references);
  for (const auto& item : then.items()) EXPECT_EQ(now.at(item.key()), item.value()) << item.key();
}

TEST(Frozen, ProfileOfVersion1GivesAllThatItGave) { expect_same_report("v1", 6658); }

TEST(Frozen, TraceOfVersion1GivesEveryReference) {
  const Workspace here;
  const std::string rows =
      here.output({"dump", "--keep-stack", "--format", "csv", frozen("v1.trace")});
  EXPECT_THAT(
      run_and_capture({{"sha256sum"}}, rows).out,
      testing::StartsWith("f81c601ded34101b5319775e84cfd497c88284410e4f81639ea92865cd0d7741"));
}

TEST(Frozen, ProfilesOfVersion1CompareWithEachOther) {
  const Workspace here;
  here.output({"merge", "-o", "twice.refprof", frozen("v1.refprof"), frozen("v1.refprof")});
  EXPECT_EQ(here.json({"compare", "twice.refprof", frozen("v1.refprof")}).at("overlap").at("exact"),
            100);
}

TEST(Frozen, AgainstANewProfileVersion1GivesWhatIsStillValid) {
  const Workspace here;
  const std::string old = frozen("v1.refprof");
  here.output({"analyze", frozen("v1.trace"), "--coverage", "50", "-o", "new.refprof"});
  const nlohmann::json overlap = here.json({"compare", "new.refprof", old}).at("overlap");
  EXPECT_EQ(overlap.at("instruction"), 100);
  EXPECT_EQ(overlap.at("exact"), nullptr);
  const nlohmann::json diff = here.json({"diff", old, "new.refprof"});
  EXPECT_EQ(diff.at("references").at("change"), 0);
  EXPECT_EQ(diff.at("stall").at("old"), nullptr);
  const Words step{"v1.refprof", "record it again"};
  EXPECT_THAT(here.output({"diff", old, "new.refprof"}), HasAll(step));
  EXPECT_THAT(here.run({"compare", "new.refprof", old, "--fail-under", "1"}), IsRefusal(step));
  EXPECT_THAT(here.run({"merge", "-o", "m.refprof", "new.refprof", old}), IsRefusal(step));
}

TEST(Frozen, ProfileOfVersion2GivesAllThatItGave) { expect_same_report("v2", 5887); }

TEST(Frozen, TraceOfVersion2GivesTheMissesThatItGave) {
  const Workspace here;
  here.output({"analyze", frozen("v2.trace"), "-o", "new.refprof"});
  EXPECT_THAT(here.output({"dump", "--all", frozen("v2.trace")}), HasAll({"prefetch"}));
  const nlohmann::json now = here.json({"report", "new.refprof"});
  const nlohmann::json then = here.json({"report", frozen("v2.refprof")});
  // The program is gone, and with it what only its code could tell.
  for (const char* key : {"references", "misses", "l3_misses", "bytes_per_line"})
    EXPECT_EQ(now.at("cost").at(key), then.at("cost").at(key)) << key;
}

}  // namespace
}  // namespace refprof
