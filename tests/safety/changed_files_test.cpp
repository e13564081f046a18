// A binary or source file that has changed since the recording is named, and not trusted.
#include "safety/walks.h"
#include "support/browser.h"

namespace refprof {
namespace {

using testing::HasSubstr;
using testing::Not;

class ChangedFiles : public Walks {
 protected:
  void SetUp() override {
    write("walks.c", read_file(REFPROF_SOURCE_DIR "/tests/safety/programs/walks.c"));
    build("-O1");
  }

  void build(const std::string& flag) const {
    ASSERT_TRUE(run_and_capture({{"gcc", "-g", flag, path("walks.c"), "-o", path("app")}})
                    .status.succeeded());
  }
  void record() const {
    output({"record", "-o", "profile", "--trace", "trace", "--", "./app", "2000", "heap", "0"});
  }
  /// The file stays as old as it was, as when a backup is moved into its place.
  void edit_source() const {
    const auto time = std::filesystem::last_write_time(path("walks.c"));
    write("walks.c", "// edited\n" + read("walks.c"));
    std::filesystem::last_write_time(path("walks.c"), time);
  }
  void touch_source() const {
    std::filesystem::last_write_time(
        path("walks.c"), std::filesystem::last_write_time(path("app")) + std::chrono::seconds(9));
  }

  /// The results that quote source, with the lines of the text joined.
  Words quoting_results() const {
    std::string text = output({"advise", kTinyCaches, "trace"});
    for (size_t at = 0; (at = text.find("\n      ", at)) != std::string::npos;)
      text.replace(at, 7, " ");
    return {text, output({"advise", kTinyCaches, "--format", "html", "trace"}),
            output({"report", "--format", "html", "profile"})};
  }

  void expect_binary_named(const std::string& change) const {
    const std::string note = path("app") + change;
    EXPECT_THAT(run({"analyze", "-o", "/dev/null", "trace"}).err, HasSubstr(note));
    EXPECT_THAT(run({"grammar", "--limit", "30k", "trace"}).err, HasSubstr(note));
    for (const Words& words : {Words{"advise", "trace"}, Words{"simulate", "trace"},
                               Words{"tune", "-o", "/dev/null", "trace"}}) {
      EXPECT_THAT(json(words).at("notes").dump(), HasSubstr(note)) << words[0];
    }
  }
};

TEST_F(ChangedFiles, AStrippedRebuiltOrDeletedBinaryIsNamedByAllThatReadIt) {
  record();
  EXPECT_THAT(run({"analyze", "-o", "/dev/null", "trace"}).err, Not(HasSubstr("since the rec")));
  run_and_capture({{"strip", path("app")}});
  expect_binary_named(" has been stripped");
  build("-O2");
  expect_binary_named(" has been rebuilt or replaced");
  std::filesystem::remove(path("app"));
  expect_binary_named(" has been deleted or moved");
}

TEST_F(ChangedFiles, SourceIsQuotedUntilItsTextChanges) {
  record();
  touch_source();
  EXPECT_THAT(quoting_results(), testing::Each(HasSubstr("// weighs")));
  edit_source();
  for (const std::string& result : quoting_results()) {
    EXPECT_THAT(result, HasSubstr("walks.c has been edited since the recording"));
    EXPECT_THAT(result, Not(HasSubstr("long grams = 0;")));
  }
  output({"report", "--format", "html", "-o", "page.html", "profile"});
  EXPECT_THAT(load_page(path("page.html")).dom, HasSubstr("walks.c has been edited"));
  std::filesystem::remove(path("walks.c"));
  EXPECT_THAT(quoting_results(), testing::Each(HasSubstr("walks.c has been deleted")));
}

TEST_F(ChangedFiles, SourceThatWasEditedAfterTheBuildIsNotQuotedEither) {
  edit_source();
  touch_source();
  record();
  for (const std::string& result : quoting_results()) {
    EXPECT_THAT(result, HasSubstr("walks.c is newer than"));
    EXPECT_THAT(result, Not(HasSubstr("long grams = 0;")));
  }
}

}  // namespace
}  // namespace refprof
