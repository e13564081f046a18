// Files that released versions wrote. Never regenerate them: add a sample for each new version.
// Version 1 is of a static program that walks a list of 30 nodes in two threads, with --keep-stack.
#include "base/bytes.h"
#include "support/workspace.h"

namespace refprof {
namespace {

std::string frozen(const std::string& name) { return REFPROF_SOURCE_DIR "/tests/frozen/" + name; }

TEST(Frozen, ProfileOfVersion1GivesAllThatItGave) {
  const nlohmann::json now = Workspace().json({"report", frozen("v1.refprof")}).flatten();
  const nlohmann::json then =
      nlohmann::json::parse(decompress(read_file(frozen("v1.report.json.zst")), 1 << 24)).flatten();
  ASSERT_EQ(then.at("/references"), 6658);
  for (const auto& item : then.items()) EXPECT_EQ(now.at(item.key()), item.value()) << item.key();
}

TEST(Frozen, TraceOfVersion1GivesEveryReference) {
  const Workspace here;
  const std::string rows =
      here.output({"dump", "--keep-stack", "--format", "csv", frozen("v1.trace")});
  EXPECT_THAT(
      run_and_capture({{"sha256sum"}}, rows).out,
      testing::StartsWith("f81c601ded34101b5319775e84cfd497c88284410e4f81639ea92865cd0d7741"));
}

TEST(Frozen, NewProfilesAreCutLikeThoseOfVersion1) {
  const Workspace here;
  here.output({"analyze", frozen("v1.trace"), "--coverage", "50", "-o", "new.refprof"});
  EXPECT_EQ(here.json({"compare", "new.refprof", frozen("v1.refprof")}).at("overlap").at("exact"),
            100);
}

}  // namespace
}  // namespace refprof
