// A trace holds addresses, and none of the program's data.
#include <absl/strings/str_split.h>

#include <set>

#include "base/bytes.h"
#include "input/trace/native.h"
#include "support/test_trace.h"
#include "support/workspace.h"

namespace refprof {
namespace {

constexpr std::string_view kPassword = "correct horse battery staple, and a bit";
constexpr uint64_t kAccount = 4'155'550'123;

class Secrets : public testing::Test, protected Workspace {
 protected:
  /// Returns the program's output.
  std::string record() const {
    Command recording = command({"record", "-o", "profile", "--registers", "--trace", "trace", "--",
                                 SAFETY_PROGRAMS "safety_secrets"});
    recording.environment = {{"PASSWORD", std::string(kPassword)},
                             {"ACCOUNT", std::to_string(kAccount)}};
    const CapturedRun ran = run_and_capture(recording);
    EXPECT_TRUE(ran.status.succeeded()) << ran.err;
    return ran.out;
  }

  TestTrace stored() const {
    TestTrace trace;
    File file = File::open(path("trace"));
    read_native_trace(file, trace);
    return trace;
  }

  /// Every address, loaded value and register, read without `dump`.
  std::set<uint64_t> stored_words() const {
    std::set<uint64_t> words;
    const TestTrace trace = stored();
    for (const TestTrace::Step& step : trace.steps()) {
      if (const auto* access = std::get_if<0>(&step)) words.insert(access->second);
      if (const auto* block = std::get_if<Allocation>(std::get_if<Event>(&step))) {
        words.insert(block->hints.begin(), block->hints.end());
      }
    }
    return words;
  }
};

TEST_F(Secrets, AreInNoValueAndNoRegister) {
  record();
  const std::set<uint64_t> words = stored_words();
  ASSERT_GT(words.size(), 1000U);
  EXPECT_FALSE(words.contains(kAccount));
  for (size_t at = 0; at + 8 <= kPassword.size(); ++at) {
    EXPECT_FALSE(words.contains(load<uint64_t>(&kPassword[at]))) << at;
  }
}

TEST_F(Secrets, AValueIsKeptJustWhileItsPageIsMapped) {
  const Words lines = absl::StrSplit(record(), '\n', absl::SkipEmpty());
  const std::set<uint64_t> words = stored_words();
  ASSERT_EQ(lines.size(), 16U);
  for (const std::string& line : lines) {
    EXPECT_EQ(words.contains(std::stoull(line.substr(line.find(' ')), {}, 16)),
              line.starts_with("kept"))
        << line;
  }
}

TEST_F(Secrets, AListIsAChainAtAnyHeight) {
  for (const char* place : {"0x200000000", "0xc000000000", "0x7e0000000000"}) {
    const nlohmann::json advice = json({"advise", "--cache", "8k,8,64+32k,8,64", "--",
                                        SAFETY_PROGRAMS "safety_walks", "2000", place, "0"});
    EXPECT_EQ(advice.at("traversals").at(0).at("kind"), "pointer-chain") << place;
  }
}

TEST_F(Secrets, OnlyTheOwnerMayReadATrace) {
  using std::filesystem::perms;
  const auto permissions = [&] { return std::filesystem::status(path("trace")).permissions(); };
  record();
  EXPECT_EQ(permissions(), perms::owner_read | perms::owner_write);
  std::filesystem::permissions(path("trace"), perms::all);
  record();
  EXPECT_EQ(permissions(), perms::owner_read | perms::owner_write);
}

TEST_F(Secrets, DumpShowsEveryRecordAndWord) {
  record();
  const nlohmann::json records = json({"dump", "--all", "trace"});
  std::set<uint64_t> shown;
  Words kinds;
  for (const nlohmann::json& it : records) {
    const std::string kind = it.at("record");
    const auto show = [&](const std::string& hex) { shown.insert(std::stoull(hex, {}, 16)); };
    if (it.contains("site")) show(it.at("address"));
    for (const std::string word : it.value("registers", nlohmann::json::object())) show(word);
    if (kind != "source" && kind != "end") kinds.push_back(kind);
  }
  EXPECT_EQ(kinds.size(), stored().steps().size());
  EXPECT_EQ(shown, stored_words());
  EXPECT_THAT(output({"dump", "--all", "trace"}),
              HasAll({"start command=[\"" SAFETY_PROGRAMS "safety_secrets\"]", "\nvalue address=0x",
                      "secrets.c\" hash=0x", "\nend exit_status=0"}));
  const nlohmann::json window = json({"dump", "--all", "--skip", "1k", "--limit", "7", "trace"});
  EXPECT_EQ(std::ranges::count_if(window, [](const auto& it) { return it.contains("site"); }), 7);
}

}  // namespace
}  // namespace refprof
