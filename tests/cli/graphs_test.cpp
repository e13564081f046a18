// The `grammar` and `flow` commands, and their drawing by Graphviz.
#include <absl/strings/str_split.h>

#include <map>

#include "support/test_trace.h"
#include "support/workspace.h"

namespace refprof {
namespace {

constexpr const char* kOddName = "a\"b\\N<i>&lt;{|}";

class Graphs : public testing::Test, protected Workspace {
 protected:
  /// 20 instructions in turn, 50 times over, so that every stream has one successor.
  Graphs() {
    TestTrace trace = TestTrace::of_program(kOddName);
    for (uint64_t step = 0; step < 1000; ++step) {
      trace.load(TestTrace::kCode + step % 20, TestTrace::kGlobals + step % 20 * 8);
    }
    trace.save(path("a.trace"));
    output({"analyze", "a.trace", "--max-length", "8"});
  }

  /// The graph as Graphviz reads it.
  static nlohmann::json drawn(const std::string& dot) {
    const CapturedRun result = run_and_capture({{"dot", "-Tjson"}}, dot);
    EXPECT_EQ(result.err, "");
    return nlohmann::json::parse(result.out);
  }

  static bool shows(const nlohmann::json& graph, const std::string& text) {
    const nlohmann::json leaves = graph.flatten();
    for (const auto& leaf : leaves.items()) {
      if (leaf.key().ends_with("/text") &&
          leaf.value().get<std::string>().find(text) != text.npos) {
        return true;
      }
    }
    return false;
  }
};

TEST_F(Graphs, TheGrammarAsTextDerivesTheRun) {
  std::map<std::string, Words> bodies;
  std::map<std::string, std::string> terminals;
  for (const std::string& line : Words(absl::StrSplit(output({"grammar", "a.trace"}), '\n'))) {
    const Words words = absl::StrSplit(line.substr(0, line.find("  #")), ' ');
    if (line.starts_with('R')) bodies[words[0]] = {words.begin() + 2, words.end()};
    if (line.starts_with('t')) terminals[words[0]] = words[2];
  }
  Words derived;
  const std::function<void(const std::string&)> derive = [&](const std::string& symbol) {
    if (terminals.contains(symbol)) return derived.push_back(terminals[symbol]);
    std::ranges::for_each(bodies.at(symbol), derive);
  };
  derive("R0");
  Words dumped;
  for (const nlohmann::json& row : json({"dump", "a.trace"})) dumped.push_back(row.at("pc"));
  EXPECT_EQ(derived.size(), 1000);
  EXPECT_EQ(derived, dumped);
}

TEST_F(Graphs, FlowEdgesFollowTheLoop) {
  for (const char* by : {"signature", "stream"}) {
    const nlohmann::json flow = json({"flow", "a.refprof", "--by", by});
    ASSERT_GE(flow.at("nodes").size(), 3);
    ASSERT_EQ(flow.at("edges").size(), flow.at("nodes").size());
    for (const nlohmann::json& edge : flow.at("edges")) {
      const auto offset = [&](const char* end, bool last) {
        const nlohmann::json& pcs = flow.at("nodes").at(edge.at(end).get<size_t>()).at("pcs");
        return std::stoul((last ? pcs.back() : pcs.front()).at("offset").get<std::string>(), {},
                          16);
      };
      EXPECT_EQ((offset("from", true) + 1) % 20, offset("to", false) % 20);
      EXPECT_NEAR(edge.at("count").get<double>(), 49, 1);
    }
  }
  EXPECT_EQ(json({"flow", "a.refprof", "--top", "1"}).at("edges").size(), 0);
}

TEST_F(Graphs, GraphvizDrawsThemWithNamesAsText) {
  for (const Words& words :
       {Words{"grammar", "a.trace", "--format", "dot"}, Words{"flow", "a.refprof"},
        Words{"flow", "a.refprof", "--by", "stream"}}) {
    const nlohmann::json graph = drawn(output(words));
    EXPECT_GE(graph.at("edges").size(), 3);
    EXPECT_TRUE(shows(graph, std::string(kOddName) + "+0x")) << words.front();
  }
}

TEST_F(Graphs, AMergeKeepsTheFlowBySignatureOnly) {
  output({"merge", "-o", "m.refprof", "a.refprof", "a.refprof"});
  EXPECT_EQ(json({"flow", "m.refprof"}).at("edges").size(),
            json({"flow", "a.refprof"}).at("edges").size());
  EXPECT_THAT(run({"flow", "m.refprof", "--by", "stream"}), IsRefusal({"m.refprof", "merged"}));
}

}  // namespace
}  // namespace refprof
