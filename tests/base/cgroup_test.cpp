// The memory limit of a control group, in the layouts that systemd, Slurm and Docker give it.
#include "base/cgroup.h"

#include <gtest/gtest.h>

#include <map>

#include "base/file.h"
#include "support/temporary_folder.h"

namespace refprof {
namespace {

/// `groups` is /proc/self/cgroup, and the files are those under /sys/fs/cgroup.
std::optional<uint64_t> limit_with(const std::string& groups,
                                   const std::map<std::string, std::string>& files) {
  const TemporaryFolder root;
  const auto put = [&](const std::string& name, const std::string& text) {
    create_directories((root.path() / name).parent_path());
    write_file(root / name, text + '\n');
  };
  put("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) put("sys/fs/cgroup/" + name, text);
  return cgroup_memory_limit(root.path());
}

TEST(Cgroup, OfVersion2HasTheLowestLimitAboveIt) {
  EXPECT_EQ(limit_with("0::/slurm/job:7/step/task", {{"slurm/memory.max", "9000"},
                                                     {"slurm/job:7/memory.max", "2000"},
                                                     {"slurm/job:7/step/memory.max", "3000"},
                                                     {"slurm/job:7/step/task/memory.max", "max"},
                                                     {"slurm/job:8/memory.max", "1000"}}),
            2000);
  EXPECT_EQ(limit_with("0::/a.scope", {{"a.scope/memory.max", "9"}, {"a.scope/memory.high", "5"}}),
            5);
}

TEST(Cgroup, OfVersion1IsThatOfTheMemoryController) {
  EXPECT_EQ(limit_with("5:cpu,cpuacct:/other\n4:memory:/job/step\n0::/",
                       {{"memory/job/memory.limit_in_bytes", "2000"},
                        {"memory/job/step/memory.limit_in_bytes", "9223372036854771712"},
                        {"memory/other/memory.limit_in_bytes", "1000"}}),
            2000);
}

TEST(Cgroup, OfAContainerIsAtTheTopOfItsMount) {
  EXPECT_EQ(limit_with("0::/", {{"memory.max", "2000"}}), 2000);
  EXPECT_EQ(limit_with("4:memory:/docker/ab12", {{"memory/memory.limit_in_bytes", "2000"}}), 2000);
  EXPECT_EQ(limit_with("4:memory:/docker/ab12/job", {{"memory/job/memory.limit_in_bytes", "9"}}),
            9);
  EXPECT_EQ(limit_with("4:memory:/pod/ab12",
                       {{"memory/memory.stat", "cache 1\nhierarchical_memory_limit 2000\nrss 3"}}),
            2000);
}

TEST(Cgroup, MayHaveNoLimit) {
  EXPECT_EQ(limit_with("0::/a", {{"a/memory.max", "max"}, {"a/memory.stat", "anon 5\nfile 6"}}),
            std::nullopt);
  EXPECT_EQ(limit_with("4:memory:/", {{"memory/memory.limit_in_bytes", "9223372036854771712"}}),
            std::nullopt);
  EXPECT_EQ(cgroup_memory_limit(TemporaryFolder().path()), std::nullopt);
}

}  // namespace
}  // namespace refprof
