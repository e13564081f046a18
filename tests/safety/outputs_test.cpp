// No output replaces something that the user still needs.
#include <fmt/core.h>

#include "safety/walks.h"
#include "support/test_trace.h"

namespace refprof {
namespace {

using testing::HasSubstr;

class Outputs : public Walks {
 protected:
  void SetUp() override {
    for (const char* name : {"1", "2", "3"}) {
      TestTrace::of_program().walk_list(30 + *name, 5).save(path(fmt::format("{}.trace", name)));
      output({"analyze", fmt::format("{}.trace", name)});
    }
  }

  /// The command is refused for that cause and leaves the file, and with --force it replaces it.
  void expect_guarded(const std::string& file, Words words, const std::string& cause) const {
    const std::string before = read(file);
    EXPECT_THAT(run(words), IsRefusal({file, cause, "--force"})) << shell_quote(words);
    EXPECT_EQ(read(file), before) << shell_quote(words);
    words.insert(words.begin() + 1, "--force");
    output(words);
    EXPECT_NE(read(file), before) << shell_quote(words);
    write(file, before);
  }
};

TEST_F(Outputs, SpareTheInputsUnderAnyName) {
  std::filesystem::create_symlink("1.refprof", path("link"));
  expect_guarded("1.trace", {"dump", "-o", "./1.trace", "1.trace"}, "the input");
  expect_guarded("1.refprof", {"report", "-o", "1.refprof", "link"}, "the input");
  expect_guarded("1.refprof", {"simulate", "-o", "link", "--train", "1.refprof", "2.trace"},
                 "the input");
  write("counts", "event,count\na,1\n");
  expect_guarded("counts", {"report", "--format", "csv", "-o", "counts", "counts"}, "the input");

  write("piped", "op,addr\nR,0x10\n");
  Command dump = command({"dump", "--format", "csv", "-o", "piped", "-"});
  dump.arguments.insert(dump.arguments.begin(), {"sh", "-c", "exec \"$@\" <piped", "sh"});
  EXPECT_THAT(run_and_capture(dump), IsRefusal({"piped", "the input"}));
}

TEST_F(Outputs, SpareAFileOfAnotherKind) {
  expect_guarded("2.trace", {"analyze", "-o", "2.trace", "3.trace"}, "holds a trace");
  expect_guarded("1.trace", {"advise", "-o", "1.trace", "2.trace", "3.trace"}, "holds a trace");
  expect_guarded("1.refprof", {"compare", "-o", "1.refprof", "2.refprof", "3.refprof"},
                 "a profile");
  expect_guarded("1.refprof", {"flow", "-o", "1.refprof", "2.refprof"}, "a profile");
  expect_guarded("1.trace", {"grammar", "-o", "1.trace", "2.trace"}, "a trace");
  expect_guarded("1.trace", on_walks({"tune", "-o", "1.trace"}, "0", "9"), "with a plan");
  expect_guarded("1.refprof", on_walks({"record", "--trace", "1.refprof"}, "0", "9"), "a profile");

  using namespace std::string_literals;
  for (const auto& [name, bytes, format, cause] :
       {std::tuple("main.C", "int main() {}\n"s, "text", "source code"),
        {"go", "#!/bin/sh\n", "text", "source code"},
        {"edited", "\xef\xbb\xbf# mine\r\n\r\nREFPROF-PLAN 1\r\n", "text", "a plan"},
        {"sales", "day;total\r\n1;2\r\n", "text", "CSV"},
        {"lackey.log", "==1== Lackey\nI  0401ab70,3\n S 1ffeffffa8,8\n", "text", "another tool's"},
        {"pin.txt", "0x401000: R 0x2000\n", "text", "another tool's"},
        {"t.csv", "op,addr\nR,0x10\n", "csv", "a trace in CSV"},
        {"counts.csv", "Count;Event\r\n1;a\r\n", "csv", "a profile in CSV"},
        {"notes", "Dear all,\n", "json", "text"},
        {"config", "{}", "html", "JSON"},
        {"photo", "\xff\xd8\xff\xe0\0\x10JFIF"s, "text", "binary data"},
        {"log.gz", run_and_capture({{"gzip"}}, "a log\n").out, "pprof", "binary data"}}) {
    write(name, bytes);
    expect_guarded(name, {"report", "--format", format, "-o", name, "1.refprof"}, cause);
  }
}

TEST_F(Outputs, ReplaceTheirOwnKindAndEmptyFiles) {
  const std::vector<std::pair<Words, Words>> commands{
      {{"report", "1.refprof"}, {"text", "json", "html", "csv", "dot", "pprof", "callgrind"}},
      {{"advise", "1.trace"}, {"text", "json", "html", "csv", "pprof", "callgrind"}},
      {{"dump", "1.trace"}, {"text", "json", "csv"}},
      {{"dump", "--all", "1.trace"}, {"text", "json"}},
      {{"simulate", "1.trace"}, {"text", "json"}},
      {{"compare", "1.refprof", "2.refprof"}, {"text", "json"}},
      {{"grammar", "1.trace"}, {"text", "dot"}},
      {{"flow", "1.refprof"}, {"dot", "json"}}};
  for (const auto& [start, formats] : commands) {
    for (const std::string& format : formats) {
      Words words = start;
      words.insert(words.end(), {"--format", format, "-o", "result"});
      write("result", "");
      output(words);
      output(words);
    }
  }
  EXPECT_THAT(files(), testing::Not(testing::Contains("result.old")));
}

TEST_F(Outputs, SpareTheProgramsArgumentsBeforeItRuns) {
  write("in.txt", "data\n");
  for (const std::string argument : {"in.txt", "--input=./in.txt", "-iin.txt", "wc <in.txt"}) {
    EXPECT_THAT(run({"simulate", "-o", "in.txt", "--", "touch", "ran", "--", argument}),
                IsRefusal({"in.txt", "an argument of the program"}));
  }
  write("input", "data\n");
  EXPECT_THAT(run({"advise", "-o", "input", "--", "sh", "-c", "wc <input >ran"}),
              IsRefusal({"an argument"}));
  EXPECT_THAT(run({"record", "-o", "new", "--", "touch", "new"}), IsRefusal({"an argument"}));
  EXPECT_THAT(run({"record", "--trace", "1.trace", "--", "cp", "1.trace", "ran"}),
              IsRefusal({"an argument"}));
  EXPECT_THAT(run({"record", "--force", "-o", "new", "--trace", "./new", "--", "touch", "ran"}),
              IsRefusal({"replace each other"}));
  EXPECT_EQ(read("in.txt"), "data\n");
  EXPECT_EQ(files().size(), 8U);
}

TEST_F(Outputs, KeepAFileThatTheProgramPutInTheirPlace) {
  EXPECT_THAT(run({"record", "-o", "late", "--", "sh", "-c", "echo mine >l'a'te"}).err,
              HasSubstr("late.old"));
  EXPECT_EQ(read("late.old"), "mine\n");
  EXPECT_GT(json({"report", "late"}).at("references"), 0);
}

TEST_F(Outputs, AddToTheFileBehindADescriptor) {
  write("log", "earlier\n");
  Command report = command({"report", "-o", "/dev/stdout", "1.refprof"});
  report.arguments.insert(report.arguments.begin(), {"sh", "-c", "exec \"$@\" >>log", "sh"});
  run_and_capture(report);
  EXPECT_EQ(read("log"), "earlier\n" + output({"report", "1.refprof"}));
}

TEST_F(Outputs, OfMergeReplaceOnlyItsOwnResults) {
  expect_guarded("1.refprof", {"merge", "-o", "1.refprof", "2.refprof", "3.refprof"}, "one run");
  output({"merge", "-o", "all", "1.refprof"});
  output({"merge", "-o", "all", "1.refprof", "2.refprof"});
  output({"merge", "-o", "all", "2.refprof", "3.refprof"});
  expect_guarded("all", {"merge", "-o", "all", "all", "1.refprof"}, "the input");

  for (const char* name : {"a.csv", "b.csv", "c.csv"}) write(name, "event,count\nx,1\n");
  expect_guarded("a.csv", {"merge", "-o", "a.csv", "b.csv", "c.csv"}, "other counts");
  output({"merge", "-o", "sum.csv", "b.csv", "c.csv"});
  output({"merge", "-o", "sum.csv", "b.csv", "c.csv"});
}

TEST_F(Outputs, OfAStudySpareOtherFilesInItsFolder) {
  write("s.toml",
        "lengths = [20]\n[[program]]\nname = 'p'\ntrace = '{input}.trace'\n"
        "inputs = ['1', '2']\n");
  write("summary.csv", "day,total\n1,2\n");
  expect_guarded("summary.csv", {"study", "-o", ".", "s.toml"}, "no study wrote");
  output({"study", "-o", ".", "s.toml"});

  write("s.toml",
        "[[program]]\nname = 'p'\ntrace = '{input}.csv'\ninputs = ['pairs', 'summary']\n");
  EXPECT_THAT(run({"study", "-o", ".", "s.toml"}), IsRefusal({"summary.csv", "the input"}));
}

TEST_F(Outputs, UnderADefaultNameKeepTheirPredecessor) {
  const std::string first = read("1.refprof");
  EXPECT_THAT(run({"analyze", "--limit", "99", "1.trace"}).err, HasSubstr("1.refprof.old"));
  EXPECT_EQ(read("1.refprof.old"), first);

  write("2.refprof.old", "my notes\n");
  output({"analyze", "2.trace"});
  EXPECT_EQ(read("2.refprof.old"), "my notes\n");
  EXPECT_EQ(read("2.refprof.old.2"), read("2.refprof"));

  for (const char* nodes : {"1", "2", "3"}) output(on_walks({"record"}, "0", nodes));
  EXPECT_EQ(json({"report", "safety_walks.refprof"}).at("allocations"), 3);
  EXPECT_EQ(json({"report", "safety_walks.refprof.old"}).at("allocations"), 2);
}

TEST_F(Outputs, AMissingTemporaryFolderIsNamed) {
  Command advise = command(on_walks({"advise"}));
  advise.environment["TMPDIR"] = path("gone");
  EXPECT_THAT(run_and_capture(advise), IsRefusal({path("gone"), "TMPDIR", "No such file"}));
}

}  // namespace
}  // namespace refprof
