// Reading a study's manifest: its defaults, its inheritance of keys and its errors.
#include "features/study/manifest.h"

#include <absl/strings/str_replace.h>

#include <set>

#include "features/study/job_planning.h"
#include "features/study/job_runner.h"
#include "support/errors.h"
#include "support/workspace.h"

namespace refprof {
namespace {

using testing::ElementsAre;

class ManifestFile : public testing::Test {
 protected:
  Manifest parse(const std::string& text) const {
    work.write("m.toml", text);
    return read_manifest(work.path("m.toml"));
  }
  std::vector<StudyInput> inputs_of(const std::string& keys) const {
    return parse("[[program]]\nname = 'p'\n" + keys).programs.at(0).inputs;
  }
  uint64_t key_of_first(const Manifest& manifest) const {
    DigestCache digests;
    return key_of(plan_profiles(manifest.options, manifest.programs.at(0).inputs.at(0), digests));
  }

  Workspace work;
};

TEST_F(ManifestFile, DefaultsAreThePapers) {
  const StudyOptions options = parse("program = {name='p', trace='t', inputs='a'}").options;
  EXPECT_THAT(options.grid.lengths, ElementsAre(5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100));
  EXPECT_THAT(options.grid.engines, ElementsAre(Engine::anchored));
  EXPECT_EQ(options.focus_length, 20);
  EXPECT_EQ(options.cache, parse_hierarchy("8k,full,64").levels[0]);
}

TEST_F(ManifestFile, InputsFillInAndOverrideTheirProgram) {
  const std::vector<StudyInput> inputs = inputs_of(R"(
      command = ["./app", "--in={input}.txt", "{{input}} {}", 8]
      stdin = "{input}.in"
      skip = "1.5M"
      environment = { A = "{input}", B = 1 }
      inputs = [7, {name = "b", arguments = ["-v"], folder = "sub", skip = 3, environment.B = "2"},
                {name = "c", trace = "/traces/{input}"}])");
  ASSERT_EQ(inputs.size(), 3);
  EXPECT_THAT(inputs[0].workload.command, ElementsAre("./app", "--in=7.txt", "{input} {}", "8"));
  EXPECT_EQ(inputs[0].workload.stdin_path, work.path("7.in"));
  EXPECT_EQ(inputs[0].workload.references.skip, 1'500'000);
  const Workload& second = inputs[1].workload;
  EXPECT_EQ(second.command.back(), "-v");
  EXPECT_EQ(second.stdin_path, work.path("sub/b.in"));
  EXPECT_EQ(second.references.skip, 3);
  EXPECT_THAT(
      second.environment,
      ElementsAre(testing::FieldsAre("A", "b"), testing::FieldsAre("B", "2"),
                  testing::FieldsAre("PATH", testing::_), testing::FieldsAre("TMPDIR", "/tmp")));
  EXPECT_EQ(inputs[2].workload.trace, "/traces/c");
  EXPECT_TRUE(inputs[2].workload.command.empty());
}

TEST_F(ManifestFile, TheNearestMemoryLimitAndSampleCount) {
  const Manifest manifest = parse(R"(memory_limit = "1.5G"
      sample = "0.5%"
      [[program]]
      name = "p"
      trace = "t"
      sample = 12.5
      inputs = ["a", {name = "b", memory_limit = "64M", sample = 100, burst = "2k"}])");
  const std::vector<StudyInput>& inputs = manifest.programs.at(0).inputs;
  const auto settings = [](const Workload& it) {
    return std::tuple(it.memory_limit, it.references.sample_percent, it.references.burst);
  };
  EXPECT_THAT(settings(inputs.at(0).workload), testing::FieldsAre(1536 << 20, 12.5, 1'000'000));
  EXPECT_THAT(settings(inputs.at(1).workload), testing::FieldsAre(64 << 20, 100, 2000));
}

TEST_F(ManifestFile, NoMoreJobsRunAtOnceThanTheirLimitsHaveRoomFor) {
  const Manifest manifest = parse(
      "memory_limit = '100M'\n"
      "program = {name='p', trace='t', inputs=['a', {name='b', memory_limit='300M'}]}");
  EXPECT_EQ(default_jobs_at_once(manifest, 800 << 20), 2);
  EXPECT_EQ(default_jobs_at_once(manifest, 700 << 20), 1);
  EXPECT_EQ(default_jobs_at_once(manifest, 100 << 20), 1);
  EXPECT_GE(default_jobs_at_once(manifest, std::nullopt), 2);
}

TEST_F(ManifestFile, ReadsAlikeHoweverItWasSaved) {
  const std::string plain =
      "min_length = 3\nengines = ['sequitur']\n[[program]]\nname = 'p'\ninputs = ['a']\n"
      "command = ['./x', '''two\nlines''']\n";
  const uint64_t expected = key_of_first(parse(plain));
  for (const std::string& saved :
       {absl::StrReplaceAll(plain, {{"\n", "\r\n"}}), "\xef\xbb\xbf" + plain,
        absl::StrReplaceAll(plain, {{"min_length", "Min-Length"},
                                    {"program", "PROGRAM"},
                                    {"['sequitur']", "'Sequitur'"}})}) {
    EXPECT_EQ(key_of_first(parse(saved)), expected) << saved;
  }
}

TEST_F(ManifestFile, ErrorsNameTheLineAndTheKey) {
  const std::string program = "[[program]]\nname = 'p'\ninputs = ['a']\n";
  const std::string valid = program + "command = ['x']\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\nlenghts = [5]\n" + valid, "line 2: lenghts: no such key here; there are program, "},
      {valid + "stdni = 'f'", "line 5: stdni: no such key"},
      {valid + "lengths = [5]", "line 5: lengths: no such key here"},
      {valid + "skip = 1\nSkip = 2", "line 6: Skip: it is given already, as skip"},
      {valid + "skip = -1", "line 5: skip: '-1' is not an amount"},
      {valid + "limit = 0", "line 5: limit: 0 is too small"},
      {valid + "memory_limit = 512", "line 5: memory_limit: give 16M or more"},
      {"sample = 0.1\n" + valid, "line 1: sample: that could be a share or a percentage"},
      {valid + "sample = '0%'", "line 5: sample: give a percentage above 0"},
      {valid + "burst = 0", "line 5: burst: 0 is too small"},
      {valid + "keep_stack = 'yes'", "line 5: keep_stack: expected true or false"},
      {valid + "environment = 'A=1'", "line 5: environment: expected a table"},
      {valid + "environment = {'A=B' = 1}", "line 5: A=B: 'A=B' is not the name of a variable"},
      {valid + "trace = 't'", "line 4: command: it does not go with a trace"},
      {valid + "stdin = f.txt", "line 5: `stdin = f.txt` is not TOML"},
      {valid + valid, "line 5: program: the name 'p' is taken already"},
      {program, "line 3: inputs: 'a' has neither a command nor a trace"},
      {program + "command = 'x y'", "line 4: command: no shell splits it"},
      {program + "command = []", "line 4: command: it is empty"},
      {program + "command = ['x',\n1.50]", "line 5: command: expected text in quotes"},
      {program + R"(command = ["a\u0000"])", "line 4: command: text cannot hold a NUL"},
      {"[[program]]\nname = 'p'", "line 1: program: it has no inputs"},
      {"[[program]]\nname = 'p'\ntrace = 't'\ninputs = ['a',\n'a']",
       "line 5: inputs: the name 'a'"},
      {"lengths = [5,\n2000]\n" + valid, "line 2: lengths: 2000 is too large"},
      {"lengths = [3]\n" + valid, "line 1: lengths: the anchored engine needs room"},
      {"engines = ['fast']\n" + valid, "line 1: engines: 'fast' is none of: anchored sequitur"},
      {"coverage = nan\n" + valid, "line 1: coverage: give from"},
      {"cache = '8k'\n" + valid, "line 1: cache: "},
      {"", "it has no [[program]]"},
      {std::string("\xff\xfe[\0", 4), "it is UTF-16"}};
  for (const auto& one : cases) {
    EXPECT_THAT([&] { parse(one.first); }, FailsWith("m.toml: " + one.second)) << one.first;
  }
}

TEST_F(ManifestFile, AJobDependsOnEveryFileThatItsWordsName) {
  const std::string text = R"([[program]]
      name = "p"
      inputs = ["a"]
      command = ["./app", "whole name", "--in=option value", "-Ishort", "read 'in quotes'; go word;",
                 "result"]
      environment.CONFIG = "variable"
      stdin = "stdin"
      depends = ["folder"]
      outputs = ["./result"])";
  std::filesystem::create_directories(work.path("folder/deep"));
  std::set<uint64_t> keys{key_of_first(parse(text))};
  for (const char* file : {"app", "whole name", "option value", "short", "in quotes", "word",
                           "variable", "stdin", "folder/deep/file"}) {
    for (const char* content : {"one", "two"}) {
      work.write(file, content);
      EXPECT_TRUE(keys.insert(key_of_first(parse(text))).second) << file;
    }
  }
  const uint64_t last = key_of_first(parse(text));
  for (const char* file : {"result", "unrelated", "word"}) work.write(file, "two");
  EXPECT_EQ(key_of_first(parse("# A comment\ntolerance = 1\n" + text)), last);
}

TEST_F(ManifestFile, AJobDependsOnEveryKeyThatShapesAProfile) {
  const std::string program = "\n[[program]]\nname = 'p'\ninputs = ['a']\ncommand = ['x']\n";
  std::set<uint64_t> keys{key_of_first(parse(program))};
  for (const char* top :
       {"engines = 'sequitur'", "lengths = 5", "min_length = 1", "coverage = 80"}) {
    EXPECT_TRUE(keys.insert(key_of_first(parse(top + program))).second) << top;
  }
  for (const char* own :
       {"arguments = ['']", "folder = 'f'", "environment.A = ''", "skip = 1", "limit = 1",
        "exit_status = 1", "keep_stack = true", "stdin = 's'", "granularity = 'line'",
        "memory_limit = '1G'", "sample = 10", "sample = 10\nburst = 5"}) {
    EXPECT_TRUE(keys.insert(key_of_first(parse(program + own))).second) << own;
  }
}

TEST(FolderName, IsOneFolderOfItsOwn) {
  EXPECT_EQ(folder_name("mul-4.pla"), "mul-4.pla");
  std::set<std::string> folders;
  for (const std::string& name :
       Words{".", "..", "a/b", "a_b", "a b", std::string(300, 'x'), std::string(301, 'x')}) {
    EXPECT_THAT(folder_name(name), testing::MatchesRegex("[^./][^/]{0,200}"));
    EXPECT_TRUE(folders.insert(folder_name(name)).second) << name;
  }
}

TEST(ExampleManifest, NamesInputFilesThatExist) {
  const Manifest manifest = read_manifest(REFPROF_SOURCE_DIR "/examples/study.toml");
  ASSERT_EQ(manifest.programs.size(), 6);
  DigestCache digests;
  for (const StudyProgram& program : manifest.programs) {
    ASSERT_EQ(program.inputs.size(), 3);
    if (program.name == "spheres") continue;
    for (const StudyInput& input : program.inputs) {
      EXPECT_THAT(plan_profiles(manifest.options, input, digests).files,
                  testing::Contains(testing::FieldsAre(testing::HasSubstr("/" + input.name + "."),
                                                       testing::Ne(0))));
    }
  }
}

}  // namespace
}  // namespace refprof
