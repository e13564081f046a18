// The commands on other tools' traces.
#include "foreign/samples.h"
#include "support/test_trace.h"
#include "support/workspace.h"

namespace refprof {
namespace {

class Foreign : public testing::Test, protected Workspace {
 protected:
  static std::vector<PlainAccess> repeating_accesses() {
    std::vector<PlainAccess> accesses;
    for (const size_t count : {700, 300, 700, 500, 700}) {
      std::ranges::copy(sample_accesses(count), std::back_inserter(accesses));
    }
    return accesses;
  }

  /// The results that must be the same for every format of the trace.
  nlohmann::json results_of(const Words& source) const {
    const auto with = [&](Words words) {
      words.insert(words.end(), source.begin(), source.end());
      return words;
    };
    output(with({"analyze", "--keep-stack", "-o", "profile"}));
    const nlohmann::json simulation = json(with({"simulate", "--keep-stack"}));
    nlohmann::json results = nlohmann::json::array({simulation.at("accesses")});
    for (const char* kind : {"base", "stride", "streams"})
      results.push_back(simulation.at(kind).at("misses"));
    const nlohmann::json signatures = json({"report", "profile"}).at("signatures");
    for (const nlohmann::json& signature : signatures)
      results.push_back({signature.at("heat"), signature.at("pcs")});
    return results;
  }
};

TEST_F(Foreign, EveryFormatGivesTheSameSimulationAndSignatures) {
  TestTrace native;
  native.add(RunStart{.unfiltered = true});
  for (const PlainAccess& it : repeating_accesses()) {
    it.is_store ? native.store(it.pc, it.address, 4) : native.load(it.pc, it.address, 4);
  }
  native.save(path("trace"));
  const nlohmann::json expected = results_of({"trace"});
  ASSERT_GT(expected.size(), 10U);
  for (const TraceFormat format : kForeignFormats) {
    write("trace", written_in(format, repeating_accesses()));
    EXPECT_TRUE(results_of({"trace", "--input-format", std::string(name_of(format))}) == expected)
        << name_of(format);
  }
}

TEST_F(Foreign, DumpWritesWhatTheCsvReaderReadsAlsoFromAPipe) {
  TestTrace::of_program()
      .walk_list(50, 3)
      .thread(2)
      .store(TestTrace::kCode, TestTrace::kHeap)
      .free(TestTrace::kHeap)
      .save(path("trace"));
  const std::string rows = output({"dump", "--format", "csv", "trace"});
  EXPECT_EQ(run({"dump", "--format", "csv", "-"}, rows).out, rows);
  EXPECT_EQ(json({"simulate", "trace"}).at("base").at("misses"),
            nlohmann::json::parse(run({"simulate", "--format", "json", "-"}, rows).out)
                .at("base")
                .at("misses"));
}

TEST_F(Foreign, ATraceWithoutPcsIsSimulatedButHasNoSignatures) {
  std::string rows = "op,addr\n";
  for (int count = 0; count < 100; ++count) rows += "R,0x1000\nW,0x2000\n";
  write("a.csv", rows);
  EXPECT_EQ(json({"simulate", "a.csv"}).at("base").at("misses"), 2);
  output({"analyze", "a.csv"});
  const nlohmann::json report = json({"report", "a.refprof"});
  EXPECT_EQ(report.at("references"), 200);
  EXPECT_THAT(report.at("signatures"), testing::IsEmpty());
  EXPECT_THAT(report.at("notes").dump(), testing::HasSubstr("no signatures"));
}

TEST_F(Foreign, AStudyNamesTheFormatOfItsTraces) {
  for (const char* name : {"a", "b"})
    write(name, written_in(TraceFormat::champsim_cloudsuite, repeating_accesses()));
  write("study.toml", R"(lengths = [20]
[[program]]
name = "cloud"
input_format = "champsim-cloudsuite"
inputs = [{name = "a", trace = "a"}, {name = "b", trace = "b"}]
)");
  EXPECT_THAT(output({"study", "study.toml", "-o", "results"}), HasAll({"cloud", "100"}));
}

}  // namespace
}  // namespace refprof
