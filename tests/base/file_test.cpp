// Tests that an output appears whole or not at all.
#include "base/file.h"

#include "support/errors.h"
#include "support/temporary_folder.h"

namespace refprof {
namespace {

namespace fs = std::filesystem;

TEST(AtomicFile, LeavesTheOldContentsAndNothingElseWithoutACommit) {
  const TemporaryFolder folder;
  write_file(folder / "out", "old");
  AtomicFile(folder / "out").write("new");
  EXPECT_EQ(read_file(folder / "out"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(AtomicFile, WritesThroughALinkAndKeepsPermissions) {
  const TemporaryFolder folder;
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  write_file(folder / "real", "old");
  fs::permissions(folder / "real", owner_only);
  fs::create_symlink("real", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_EQ(read_file(folder / "real"), "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(fs::status(folder / "real").permissions(), owner_only);
}

TEST(AtomicFile, RefusesAnUnwritablePathAtOnce) {
  const TemporaryFolder folder;
  EXPECT_THAT([&] { return AtomicFile(folder / "no/out").file().size(); },
              FailsWith("no/out", "No such file"));
  EXPECT_THAT([&] { return AtomicFile(folder.path()).file().size(); }, FailsWith("Is a directory"));
}

}  // namespace
}  // namespace refprof
