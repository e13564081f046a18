// Compares the loops found in machine code with those that programs/loops.c marks in its source.
#include "program/code/loop_heads.h"

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "program/symbols/elf_file.h"
#include "support/temporary_folder.h"

namespace refprof {
namespace {

std::vector<std::optional<Pc>> heads_of_all(const Catalog& catalog) {
  std::vector<PcId> pcs;
  for (const PcId pc : ids_below<PcId>(catalog.instructions.size())) pcs.push_back(pc);
  return innermost_loop_heads(catalog, pcs);
}

class MarkedLoops : public testing::TestWithParam<const char*> {
 protected:
  std::string shell(const std::string& script) {
    const CapturedRun result =
        run_and_capture({.arguments = {"sh", "-ec", script}, .folder = folder_.path()});
    if (!result.status.succeeded()) fail("{}: {}", script, result.err);
    return result.out;
  }

  /// Builds the program, and puts its marks into the catalog.
  void SetUp() override {
    const std::string listing = shell(fmt::format(
        "{} '{}/tests/code/programs/loops.c' -o program; objdump -d --no-show-raw-insn program | "
        R"(sed -n 's/^ *\([0-9a-f]*\):.*movl *$0x5a\(...\)\(...\),.*/\1 \2 \3/p')",
        GetParam(), REFPROF_SOURCE_DIR));
    const std::string path = folder_ / "program";
    catalog_.modules = {{}, {path, read_elf_image(path).value().identity}};
    for (const auto row : absl::StrSplit(listing, '\n', absl::SkipEmpty())) {
      const std::vector<std::string> words = absl::StrSplit(row, ' ');
      catalog_.instructions.push_back({{1, std::stoull(words[0], nullptr, 16)}});
      marks_.push_back({std::stoi(words[1], nullptr, 16), std::stoi(words[2], nullptr, 16)});
    }
    ASSERT_GE(marks_.size(), 50);
  }

  std::vector<std::optional<Pc>> heads() const { return heads_of_all(catalog_); }

  struct Mark {
    int loop;
    int line;
  };

  TemporaryFolder folder_;
  Catalog catalog_;
  std::vector<Mark> marks_;
};

TEST_P(MarkedLoops, ShareAHeadExactlyIfTheyShareTheirInnermostLoop) {
  const std::vector<std::optional<Pc>> found = heads();
  std::map<int, uint64_t> head_of_loop;
  std::map<uint64_t, int> loop_of_head;
  for (size_t i = 0; i < marks_.size(); ++i) {
    const auto [loop, line] = marks_[i];
    SCOPED_TRACE(fmt::format("line {} at {:x}", line, catalog_.instructions[i].pc.offset));
    EXPECT_EQ(found[i].has_value(), loop != 0);
    if (!found[i]) continue;
    EXPECT_EQ(found[i]->module, 1);
    EXPECT_EQ(head_of_loop.try_emplace(loop, found[i]->offset).first->second, found[i]->offset);
    EXPECT_EQ(loop_of_head.try_emplace(found[i]->offset, loop).first->second, loop);
  }
  EXPECT_EQ(head_of_loop.size(), 12);

  // The mark of loop 3 is the first statement of a `do`, and so starts the header.
  const auto first = std::ranges::find(marks_, 3, &Mark::loop) - marks_.begin();
  EXPECT_EQ(found[first], catalog_.instructions[first].pc);

  shell("strip program");
  EXPECT_EQ(heads(), found);
}

INSTANTIATE_TEST_SUITE_P(Builds, MarkedLoops,
                         testing::Values("gcc -O0", "gcc -O2", "gcc -Os",
                                         "gcc -O0 -fno-pie -no-pie", "gcc -O2 -fno-pie -no-pie",
                                         "gcc -O2 -static", "gcc -O2 -fno-plt -fcf-protection",
                                         "clang -O0", "clang -O2"));

class ChangedFile : public MarkedLoops {};

TEST_P(ChangedFile, HasNoLoops) {
  shell("cp /bin/sh program");
  EXPECT_THAT(heads(), testing::Each(std::nullopt));
  shell("rm program");
  EXPECT_THAT(heads(), testing::Each(std::nullopt));
}

INSTANTIATE_TEST_SUITE_P(Builds, ChangedFile, testing::Values("gcc -O2"));

TEST(LoopHeads, LieInTheirOwnLoopsThroughoutALargeProgram) {
  const std::string path = "/usr/bin/perl";
  const ElfImage image = read_elf_image(path).value();
  Catalog catalog{.modules = {{path, image.identity}}};
  for (uint64_t at = 0; at < image.end_address; at += 37) catalog.instructions.push_back({{0, at}});
  std::set<uint64_t> heads;
  for (const std::optional<Pc>& head : heads_of_all(catalog)) {
    if (head) heads.insert(head->offset);
  }
  ASSERT_GT(heads.size(), 500);
  catalog.instructions.clear();
  for (const uint64_t head : heads) catalog.instructions.push_back({{0, head}});
  const std::vector<std::optional<Pc>> again = heads_of_all(catalog);
  for (size_t i = 0; i < again.size(); ++i) EXPECT_EQ(again[i], catalog.instructions[i].pc) << i;
}

}  // namespace
}  // namespace refprof
