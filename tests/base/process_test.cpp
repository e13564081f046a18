// Tests starting child processes, and quoting for a shell.
#include "base/process.h"

#include "support/errors.h"

namespace refprof {
namespace {

TEST(Process, PassesInputEnvironmentAndFolder) {
  const CapturedRun run = run_and_capture({.arguments = {"sh", "-c", "cat; echo $X; pwd; exit 3"},
                                           .environment = {{"X", "y"}},
                                           .folder = "/"},
                                          "in\n");
  EXPECT_EQ(run.out, "in\ny\n/\n");
  EXPECT_EQ(run.status.describe(), "exit status 3");
}

TEST(Process, NamesAMissingProgram) {
  EXPECT_THAT([] { run_and_capture({.arguments = {"no-such-program"}}); },
              FailsWith("no-such-program", "No such file"));
}

TEST(ShellQuote, SurvivesAShell) {
  const std::string line = shell_quote({"printf", "[%s]", "a b", "", "it's", "$x `y` \"z\"\n*"});
  EXPECT_EQ(run_and_capture({.arguments = {"sh", "-c", line}}).out,
            "[a b][][it's][$x `y` \"z\"\n*]");
}

}  // namespace
}  // namespace refprof
