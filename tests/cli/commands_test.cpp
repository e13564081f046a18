// The commands on small traces, whose right answers are known.
#include <unistd.h>

#include <csignal>

#include "cli/pipe.h"
#include "support/test_trace.h"
#include "support/workspace.h"

namespace refprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Commands : public testing::Test, protected Workspace {
 protected:
  Commands() { TestTrace::of_program().walk_list(100, 4).save(path("a.trace")); }

  /// The report of a.trace under these options.
  nlohmann::json analyzed(Words options) const {
    options.insert(options.begin(), {"analyze", "a.trace"});
    output(options);
    return json({"report", "a.refprof"});
  }

  void damage(const std::string& name) const {
    std::string bytes = read(name);
    bytes[bytes.size() / 2] ^= 1;
    write(name, bytes);
  }
};

TEST_F(Commands, AnalyzeNamesItsOutputAndSaysWhatItWrote) {
  const CapturedRun result = run({"analyze", "a.trace"});
  EXPECT_TRUE(result.status.succeeded());
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, testing::HasSubstr("\nrefprof: wrote a.refprof: 800 references"));
  EXPECT_THAT(files(), ElementsAre("a.refprof", "a.trace"));
}

TEST_F(Commands, WorkInAPipeline) {
  output({"analyze", "a.trace"});
  const std::string profile = run({"analyze", "-", "-o", "-"}, read("a.trace")).out;
  EXPECT_EQ(profile, read("a.refprof"));
  EXPECT_EQ(run({"report", "-"}, profile).out, output({"report", "a.refprof"}));
}

TEST_F(Commands, AnalyzeObeysItsOptions) {
  const nlohmann::json report =
      analyzed({"--engine", "sequitur", "--min-length", "3", "--max-length", "5", "--threshold",
                "9", "--granularity", "line", "--skip", "100", "--limit", "0.6k", "--keep-stack"});
  EXPECT_EQ(report.at("parameters"), nlohmann::json::parse(R"({
    "engine": "sequitur", "min_length": 3, "max_length": 5, "coverage": 90, "threshold": 9,
    "granularity": "line", "skip": 100, "limit": 600, "keep_stack": true, "thread": null,
    "sample": 100, "burst": null})"));
  EXPECT_EQ(report.at("references"), 600);
  EXPECT_EQ(report.at("threshold"), 9);
  ASSERT_FALSE(report.at("signatures").empty());
  for (const nlohmann::json& signature : report.at("signatures")) {
    EXPECT_THAT(signature.at("pcs").size(), testing::AnyOf(3, 4, 5));
  }
  EXPECT_GT(analyzed({"--coverage", "20"}).at("threshold"), analyzed({}).at("threshold"));
}

TEST_F(Commands, RefuseOptionsThatCannotWork) {
  const std::vector<Words> refused{
      {"--engine", "fast"},    {"--max-length", "0"},
      {"--max-length", "3"},   {"--min-length", "21"},
      {"--coverage", "101"},   {"--coverage", "nan"},
      {"--threshold", "0"},    {"--threshold", "5", "--coverage", "50"},
      {"--skip", "-1"},        {"--skip", "1.5"},
      {"--skip", "99999999T"}, {"--limit", "0"},
      {"--unheard-of"}};
  for (Words words : refused) {
    const std::string flag = words[0];
    words.insert(words.begin(), {"analyze", "a.trace"});
    EXPECT_THAT(run(words), IsRefusal({flag})) << shell_quote(words);
  }
  EXPECT_THAT(files(), ElementsAre("a.trace"));
}

TEST_F(Commands, HaveHelpWithAnExample) {
  for (const std::string name : {"record", "analyze", "report", "compare", "dump"}) {
    EXPECT_THAT(output({"--help"}), HasSubstr("  " + name + " "));
    EXPECT_THAT(output({name, "--help"}), HasAll({"Example", "  refprof " + name + " "}));
  }
  EXPECT_THAT(output({"analyze", "--help"}), HasSubstr("--engine {anchored,sequitur}"));
  EXPECT_THAT(run({"profile"}), IsRefusal({"profile", "--help"}));
}

TEST_F(Commands, ReportHasTheFixedKeys) {
  const nlohmann::json report = analyzed({});
  EXPECT_EQ(report.at("references"), 800);
  EXPECT_EQ(report.at("loads"), 800);
  EXPECT_EQ(report.at("stores"), 0);
  EXPECT_EQ(report.at("allocations"), 100);
  EXPECT_EQ(report.at("threads"), 1);
  EXPECT_GE(report.at("coverage"), 90);
  EXPECT_GE(report.at("threshold"), 4);
  EXPECT_EQ(report.at("truncated"), false);
  const nlohmann::json& hottest = report.at("signatures").at(0);
  EXPECT_GE(hottest.at("heat"), report.at("signatures").back().at("heat"));
  nlohmann::json pc = hottest.at("pcs").at(0);
  EXPECT_THAT(pc.at("offset").get<std::string>(), testing::AnyOf("0x1010", "0x1014"));
  pc.erase("offset");
  EXPECT_EQ(pc, nlohmann::json::parse(R"(
    {"module": "/nonexistent/app", "function": null, "file": null, "line": null})"));
}

TEST_F(Commands, ReportListsAllInJsonAndTenInTextUnlessTold) {
  TestTrace trace = TestTrace::of_program();
  for (uint64_t loop = 0; loop < 30; ++loop) trace.walk_list(20, 8, TestTrace::kCode + 16 * loop);
  trace.save(path("a.trace"));
  const nlohmann::json report = analyzed({});
  EXPECT_GE(report.at("signatures").size(), 20);
  EXPECT_EQ(report.at("signatures").size(), report.at("signature_count"));
  EXPECT_EQ(json({"report", "a.refprof", "--top", "2"}).at("signatures").size(), 2);
  EXPECT_THAT(output({"report", "a.refprof"}),
              testing::AllOf(HasSubstr("\n#10 "), testing::Not(HasSubstr("\n#11 "))));
  EXPECT_EQ(output({"report", "a.refprof", "--top", "11", "-o", "a.txt"}), "");
  EXPECT_THAT(read("a.txt"), HasSubstr("\n#11 "));
}

TEST_F(Commands, CompareHasTheFixedKeys) {
  // One loop of a's, and as long a loop in other code.
  TestTrace::of_program()
      .walk_list(100, 4)
      .thread(1)
      .walk_list(100, 4, TestTrace::kCode + 0x100)
      .save(path("b.trace"));
  output({"analyze", "a.trace", "--threshold", "4"});
  output({"analyze", "b.trace", "--threshold", "4"});
  const nlohmann::json result = json({"compare", "a.refprof", "b.refprof"});
  for (const char* kind : {"exact", "set", "hybrid"}) {
    EXPECT_NEAR(result.at("overlap").at(kind).get<double>(), 50, 2) << kind;
  }
  EXPECT_EQ(result.at("overlap").at("instruction"), 50);
  EXPECT_EQ(result.at("static_coverage"), 1);
  EXPECT_EQ(result.at("dynamic_coverage"), 1);
  EXPECT_NEAR(result.at("relative_entropy").get<double>(), 1, 0.05);
  EXPECT_LT(result.at("similarity"), 0.95);

  const nlohmann::json by_set = json({"compare", "b.refprof", "a.refprof", "--match", "set"});
  EXPECT_EQ(by_set.at("static_coverage"), 0.5);
  EXPECT_THAT(
      output({"compare", "b.refprof", "a.refprof", "--match", "set"}),
      testing::AllOf(testing::ContainsRegex("instruction +50.0%"),
                     testing::ContainsRegex("set +[0-9.]+% +50.0%"), HasSubstr("by set match")));
}

TEST_F(Commands, CompareSaysWhatMakesProfilesUnfit) {
  output({"analyze", "a.trace"});
  output({"analyze", "a.trace", "-o", "paper.refprof", "--engine", "sequitur"});
  EXPECT_THAT(run({"compare", "a.refprof", "paper.refprof"}),
              IsRefusal({"a.refprof", "paper.refprof", "--engine"}));
  output({"analyze", "a.trace", "-o", "cold.refprof", "--limit", "50"});
  EXPECT_THAT(run({"compare", "a.refprof", "cold.refprof"}).err,
              HasSubstr("warning: cold.refprof has no hot streams"));
}

TEST_F(Commands, ACutTraceGivesATruncatedProfileAndWarnings) {
  const std::string whole = read("a.trace");
  write("a.trace", whole.substr(0, whole.size() - 1));
  for (const char* name : {"analyze", "dump"}) {
    const CapturedRun result = run({name, "a.trace"});
    EXPECT_TRUE(result.status.succeeded());
    EXPECT_THAT(result.err, HasAll({"warning: a.trace", "cut short"}));
  }
  const nlohmann::json report = json({"report", "a.refprof"});
  EXPECT_EQ(report.at("truncated"), true);
  EXPECT_EQ(report.at("references"), 800);
  EXPECT_THAT(output({"report", "a.refprof"}), HasSubstr("truncated"));
  EXPECT_THAT(run({"compare", "a.refprof", "a.refprof"}).err, HasSubstr("a.refprof is truncated"));
}

TEST_F(Commands, RefuseMissingDamagedAndMistakenFiles) {
  output({"analyze", "a.trace"});
  EXPECT_THAT(run({"report", "none"}), IsRefusal({"none", "No such file"}));
  EXPECT_THAT(run({"dump", "."}), IsRefusal({"folder", "name one file"}));
  EXPECT_THAT(run({"report", "a.trace"}), IsRefusal({"a.trace", "refprof analyze"}));
  EXPECT_THAT(run({"dump", "a.refprof"}), IsRefusal({"a.refprof", "not a trace"}));
  damage("a.trace");
  damage("a.refprof");
  for (const Words& words :
       {Words{"analyze", "a.trace"}, Words{"dump", "a.trace"}, Words{"report", "a.refprof"},
        Words{"compare", "a.refprof", "a.refprof"}}) {
    EXPECT_THAT(run(words), IsRefusal({words[1], "chunk 1 (byte 12)", "damaged"}));
  }
}

TEST_F(Commands, NeverReplaceTheirInput) {
  output({"analyze", "a.trace"});
  for (const Words& words : {Words{"analyze", "a.trace", "-o", "./a.trace"},
                             Words{"dump", "a.trace", "-o", path("a.trace")},
                             Words{"report", "a.refprof", "-o", "a.refprof"},
                             Words{"compare", "a.refprof", "a.refprof", "-o", "a.refprof"}}) {
    EXPECT_THAT(run(words), IsRefusal({"would replace"}));
  }
}

class ExistingOutput : public Commands {
 protected:
  ExistingOutput() { write("out", "old"); }

  void expect_untouched() const {
    EXPECT_EQ(read("out"), "old");
    EXPECT_THAT(files(), ElementsAre("a.trace", "out"));
  }
};

TEST_F(ExistingOutput, OutlivesADamagedInput) {
  damage("a.trace");
  EXPECT_THAT(run({"analyze", "a.trace", "--force", "-o", "out"}), IsRefusal({"damaged"}));
  expect_untouched();
}

TEST_F(ExistingOutput, OutlivesAWriteThatFailsHalfway) {
  TestTrace::of_program().walk_list(2000, 4).save(path("a.trace"));
  for (const char* name : {"analyze", "dump"}) {
    Command limited = command({name, "a.trace", "--force", "-o", "out"});
    limited.arguments.insert(limited.arguments.begin(),
                             {"sh", "-c", R"(trap '' XFSZ; ulimit -f 1; exec "$@")", "sh"});
    EXPECT_THAT(run_and_capture(limited), IsRefusal({"cannot write", "too large"})) << name;
    expect_untouched();
  }
}

TEST_F(ExistingOutput, OutlivesAKill) {
  Pipe input;
  Command analyze = command({"analyze", "-", "--force", "-o", "out"});
  analyze.descriptors[STDIN_FILENO] = input.reader.descriptor();
  Process process(analyze);
  input.writer.write(read("a.trace").substr(0, 40));
  input.wait_until_read();
  kill(process.id(), SIGKILL);
  EXPECT_EQ(process.wait().signal, SIGKILL);
  expect_untouched();
}

class Dumping : public Commands {
 protected:
  Dumping() {
    constexpr uint64_t kBlock = TestTrace::kHeap;
    TestTrace trace = TestTrace::of_program();
    trace.allocate(kBlock, 24).store(TestTrace::kCode + 1, kBlock + 8, 4);
    trace.load(TestTrace::kCode + 2, TestTrace::kStack);
    trace.thread(1).load(TestTrace::kCode + 3, TestTrace::kGlobals, 2).free(kBlock);
    trace.load(0x99, UINT64_MAX, 1).save(path("a.trace"));
  }
};

TEST_F(Dumping, AsText) {
  EXPECT_EQ(output({"dump", "a.trace"}),
            "thread op        address  size  pc  object\n"
            "     0  A      0x4a00000    24  app+0x1000  heap 0x4a00000 #1\n"
            "     0  W      0x4a00008     4  app+0x1001  heap 0x4a00000 #1\n"
            "     1  R       0x480000     2  app+0x1003  global app+0x80000\n"
            "     1  F      0x4a00000    24  -  heap 0x4a00000 #1\n"
            "     1  R 0xffffffffffffffff     1  0x99  other\n");
}

TEST_F(Dumping, AsCsvKeepsTheBlocksFromBeforeTheWindow) {
  EXPECT_EQ(output({"dump", "a.trace", "--format", "csv", "--skip", "1", "--limit", "1"}),
            "op,addr,size,pc,thread\n"
            "A,0x4a00000,24,0x401000,0\n"
            "R,0x480000,2,0x401003,1\n");
}

TEST_F(Dumping, AsJsonShowsOnlyTheWindow) {
  EXPECT_EQ(json({"dump", "a.trace", "--keep-stack", "--skip", "1", "--limit", "1"}),
            nlohmann::json::parse(R"([{"thread": 0, "op": "R", "address": "0x1ffef00000",
                                       "size": 8, "pc": "app+0x1002", "object": "stack"}])"));
  EXPECT_EQ(json({"dump", "a.trace", "--skip", "9"}), nlohmann::json::array());
}

}  // namespace
}  // namespace refprof
