// The commands on real programs.
#include <poll.h>
#include <pty.h>

#include <csignal>
#include <filesystem>
#include <random>

#include "cli/pipe.h"
#include "support/workspace.h"

namespace refprof {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

/// The line of programs/list.cpp that ends in this comment.
int line_of(const std::string& comment) {
  const std::string source = read_file(REFPROF_SOURCE_DIR "/tests/cli/programs/list.cpp");
  const std::string before = source.substr(0, source.find("// " + comment + "\n"));
  return 1 + static_cast<int>(std::ranges::count(before, '\n'));
}

Words recording(Words options, const Words& program) {
  options.insert(options.begin(), "record");
  options.emplace_back("--");
  options.insert(options.end(), program.begin(), program.end());
  return options;
}

class Live : public testing::Test, protected Workspace {
 protected:
  /// Writes list.refprof.
  void record_list(const std::string& build, const Words& options = {}, int nodes = 1000) const {
    std::filesystem::copy_file(CLI_PROGRAMS "/list_" + build, path("list"),
                               std::filesystem::copy_options::skip_existing);
    EXPECT_EQ(output(recording(options, {"./list", std::to_string(nodes), "50"})),
              std::to_string(50 * nodes * (nodes - 1) / 2) + "\n");
  }

  nlohmann::json hottest() const {
    return json({"report", "list.refprof", "--top", "1"}).at("signatures").at(0);
  }
  std::string hottest_as_text() const { return output({"report", "list.refprof", "--top", "1"}); }
};

TEST_F(Live, NamesOutliveTheProgram) {
  record_list("debug");
  std::filesystem::remove(path("list"));
  const std::string follows = "shop::next_of  list.cpp:" + std::to_string(line_of("follows"));
  const std::string allocates = std::to_string(line_of("allocates"));
  EXPECT_THAT(
      hottest_as_text(),
      HasAll({"./list 1000 50", "x | ", follows + ", inlined in shop::add_up  list.cpp:",
              "heap: shop::make_orders  list.cpp:" + allocates, "global: shop::total in list"}));
  const nlohmann::json pcs = hottest().at("pcs");
  const auto inlined = std::find_if(pcs.begin(), pcs.end(), [](const nlohmann::json& pc) {
    return pc.at("function") == "shop::next_of";
  });
  ASSERT_TRUE(inlined != pcs.end()) << pcs;
  EXPECT_EQ(inlined->at("line"), line_of("follows"));
  EXPECT_THAT(inlined->at("file").get<std::string>(), testing::EndsWith("programs/list.cpp"));
  EXPECT_EQ(inlined->at("inlined_in").at(0).at("function"), "shop::add_up");
}

TEST_F(Live, NamesFallBackToSymbols) {
  record_list("symbols");
  EXPECT_THAT(hottest_as_text(), HasAll({"shop::add_up  list+0x", "shop::make_orders  list+0x",
                                         "global: shop::total in list"}));
  EXPECT_EQ(hottest().at("pcs").at(0).at("line"), nullptr);
}

TEST_F(Live, NamesFallBackToOffsets) {
  record_list("stripped");
  EXPECT_THAT(hottest_as_text(), HasAll({"| list+0x", "heap: list+0x", "unnamed data of list"}));
  EXPECT_EQ(hottest().at("pcs").at(0).at("function"), nullptr);
}

TEST_F(Live, AListGivesLongStreamsWithBothEngines) {
  for (const char* engine : {"anchored", "sequitur"}) {
    record_list("debug", {"--engine", engine, "--coverage", "80"}, 1001);
    EXPECT_GE(hottest().at("pcs").size(), 10) << engine;
  }
}

TEST_F(Live, ATraceGivesTheProfileOfItsRun) {
  for (Words options : {Words{}, Words{"--engine", "sequitur", "--granularity", "line"},
                        Words{"--keep-stack"}, Words{"--skip", "50k", "--limit", "20k"}}) {
    Words with_trace = options;
    with_trace.insert(with_trace.end(), {"--trace", "list.trace"});
    record_list("debug", with_trace, 500);
    options.insert(options.begin(), {"analyze", "list.trace", "-o", "again.refprof"});
    output(options);
    EXPECT_TRUE(read("again.refprof") == read("list.refprof")) << shell_quote(options);
  }
  // The window limited the profile, not the trace.
  output({"analyze", "list.trace"});
  EXPECT_GT(json({"report", "list.refprof", "--top", "0"}).at("references"), 500 * 50 * 4);
}

TEST_F(Live, TheProgramKeepsItsArgumentsInputOutputAndStatus) {
  const CapturedRun result =
      run({"record", "--", "sh", "-c", R"(read -r a; echo "$a|$0|$1"; echo oops >&2; exit 7)", "--",
           "-o x"},
          "typed\n");
  EXPECT_EQ(result.status, ExitStatus{7});
  EXPECT_EQ(result.out, "typed|--|-o x\n");
  EXPECT_THAT(result.err, testing::StartsWith("oops\nrefprof: "));
  EXPECT_THAT(output({"report", "sh.refprof"}), HasSubstr("ended with exit status 7"));
}

TEST_F(Live, AProgramThatDiesOfASignalStillHasAProfile) {
  EXPECT_EQ(run({"record", "--", "sh", "-c", "kill -TERM $$"}).status.signal, SIGTERM);
  EXPECT_THAT(output({"report", "sh.refprof"}), HasSubstr("ended with signal 15"));
}

TEST_F(Live, AMissingProgramIsRefused) {
  write("out", "old");
  EXPECT_THAT(run({"record", "--force", "-o", "out", "--trace", "t", "--", "./none"}),
              IsRefusal({"./none", "No such file"}));
  EXPECT_THAT(run({"record", "--", "no-such-program"}), IsRefusal({"no-such-program", "PATH"}));
  EXPECT_THAT(run({"record"}), IsRefusal({"after --"}));
  EXPECT_THAT(run({"record", "true"}), IsRefusal({"after --"}));
  EXPECT_EQ(read("out"), "old");
  EXPECT_THAT(files(), testing::ElementsAre("out"));
}

TEST_F(Live, MistakesAreFoundBeforeTheProgramStarts) {
  const std::string script = "#!/bin/sh\n: >started\n";
  write("app", script);
  std::filesystem::permissions(path("app"), std::filesystem::perms::owner_all);
  const std::map<Words, std::string> mistakes{
      {Words{"-o", "no/a"}, "no/a: cannot write"},
      {Words{"--trace", "no/a"}, "no/a: cannot write"},
      {Words{"-o", "."}, "Is a directory"},
      {Words{"-o", "-"}, "standard output"},
      {Words{"-o", "a", "--trace", "a"}, "replace each other"},
      {Words{"-o", "app"}, "the program itself"},
      {Words{"--trace", "app"}, "the program itself"},
      {Words{"--max-length", "3"}, "--max-length"}};
  for (const auto& [options, cause] : mistakes) {
    EXPECT_THAT(run(recording(options, {"./app"})), IsRefusal({cause})) << shell_quote(options);
  }
  EXPECT_THAT(files(), testing::ElementsAre("app"));
  EXPECT_EQ(read("app"), script);
}

TEST_F(Live, TwoProgramsAreNotCompared) {
  record_list("debug");
  output({"record", "--", "true"});
  EXPECT_THAT(run({"compare", "list.refprof", "true.refprof"}), IsRefusal({"/list", "/true"}));
}

/// Reads until the text appears. It gives up only after a silence so long that it never will.
std::string read_until(int terminal, const std::string& wanted) {
  constexpr int kPatienceMilliseconds = 120'000;
  std::string text;
  pollfd ready{terminal, POLLIN};
  char next = 0;
  while (!text.ends_with(wanted) && poll(&ready, 1, kPatienceMilliseconds) == 1 &&
         read(terminal, &next, 1) == 1) {
    text += next;
  }
  return text;
}

TEST_F(Live, ProgressShowsOnATerminalOnly) {
  int screen_end = -1;
  int program_end = -1;
  ASSERT_EQ(openpty(&screen_end, &program_end, nullptr, nullptr, nullptr), 0);
  const Descriptor screen(screen_end);
  const Descriptor terminal(program_end);
  File log = File::scratch();
  Pipe input;
  const auto cat_with_errors_to = [&](int errors, const std::string& profile) {
    Command cat = command({"record", "-o", profile, "--", "cat"});
    cat.descriptors = {{STDIN_FILENO, input.reader.descriptor()}, {STDERR_FILENO, errors}};
    return cat;
  };

  // The logged run starts first and ends no sooner, so it lasts long enough to show progress too.
  Process logged(cat_with_errors_to(log.descriptor(), "logged.refprof"));
  Process watched(cat_with_errors_to(terminal.get(), "watched.refprof"));
  EXPECT_THAT(read_until(screen.get(), " so far\r"), HasSubstr("refprof: recording: "));
  input.end_input();
  // The progress line is erased before anything else is said.
  EXPECT_THAT(read_until(screen.get(), "hot streams\r\n"), HasSubstr("\r\033[Krefprof: w"));
  EXPECT_TRUE(watched.wait().succeeded());
  EXPECT_TRUE(logged.wait().succeeded());
  log.rewind();
  EXPECT_THAT(log.read_to_end(),
              testing::AllOf(HasSubstr("wrote logged.refprof"), testing::Not(HasSubstr("\r"))));
}

class Perl : public Live {
 protected:
  void write_text(const std::string& name, uint32_t seed) const {
    std::mt19937 random(seed);
    std::string text;
    for (int word = 1; word <= 3000; ++word) {
      const auto vocabulary = 1 + random() % 300;
      text += "w" + std::to_string(random() % vocabulary) + (word % 10 == 0 ? "\n" : " ");
    }
    write(name, text);
  }

  /// Counts the words of `text` under `refprof record OPTIONS`, and again without it.
  void count_words(const std::string& text, const Words& options) const {
    const Words perl{"perl", REFPROF_SOURCE_DIR "/examples/perl/wordcount.pl", text};
    Command recorded = command(recording(options, perl));
    // Perl is deterministic only with a fixed seed for its hashes.
    recorded.environment["PERL_HASH_SEED"] = "0";
    const CapturedRun result = run_and_capture(recorded);
    EXPECT_TRUE(result.status.succeeded()) << result.err;
    EXPECT_THAT(result.out, testing::Not(IsEmpty()));
    EXPECT_EQ(result.out, run_and_capture({.arguments = perl, .folder = path("")}).out);
  }
};

TEST_F(Perl, IsCoveredByBothEnginesAndStableAcrossRunsAndInputs) {
  write_text("a.txt", 1);
  write_text("b.txt", 2);
  count_words("a.txt", {"-o", "a.refprof", "--trace", "a.trace"});
  count_words("a.txt", {"-o", "again.refprof"});
  count_words("b.txt", {"-o", "b.refprof"});
  EXPECT_GE(json({"compare", "a.refprof", "again.refprof"}).at("overlap").at("exact"), 99);
  const nlohmann::json across = json({"compare", "a.refprof", "b.refprof"}).at("overlap");
  EXPECT_GE(across.at("exact"), 75);
  EXPECT_LT(across.at("exact"), 100);

  output({"analyze", "a.trace", "-o", "replayed.refprof"});
  EXPECT_TRUE(read("replayed.refprof") == read("a.refprof"));
  output({"analyze", "a.trace", "-o", "paper.refprof", "--engine", "sequitur"});
  for (const char* profile : {"a.refprof", "paper.refprof"}) {
    EXPECT_GE(json({"report", profile, "--top", "0"}).at("coverage"), 90) << profile;
    EXPECT_THAT(output({"report", profile}), HasSubstr("Perl_")) << profile;
  }
}

}  // namespace
}  // namespace refprof
