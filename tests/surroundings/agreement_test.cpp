// The native recorder against Valgrind, which shares none of its instrumentation.
#include <sstream>

#include "base/lists.h"
#include "surroundings/marks.h"

namespace refprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Agreement : public Marks {
 protected:
  /// Valgrind offers another processor, so the C library picks other string functions. What the
  /// program itself does must be equal.
  static nlohmann::json own_part(const nlohmann::json& report, const std::string& program) {
    nlohmann::json own;
    const auto is_own = [&](const nlohmann::json& place) {
      return place.at("module").is_string() &&
             place.at("module").get<std::string>().ends_with(program);
    };
    for (const nlohmann::json& it : report.at("instructions")) {
      if (is_own(it) && it.at("references") > 0)
        own["references"][it.at("offset")] = it.at("references");
    }
    for (const nlohmann::json& it : report.at("origins")) {
      if (it.value("allocations", 0) > 0 && it.contains("module") && is_own(it))
        own["allocations"][it.at("offset")] = {it.at("allocations"), it.at("allocated_bytes")};
    }
    return own;
  }

  double overlap(const std::string& first, const std::string& second) const {
    return json({"compare", first, second}).at("overlap").at("exact");
  }

  /// The offsets in `table` of a function's references.
  std::vector<int64_t> offsets_in(const std::string& function) const {
    record({"--trace", "trace", "--inside", function}, {kWorker, function});
    std::vector<int64_t> addresses;
    for (const nlohmann::json& row : json({"dump", "trace"})) {
      if (row.at("size") == 4)
        addresses.push_back(std::stoll(row.at("address").get<std::string>(), nullptr, 16));
    }
    const int64_t first = addresses.at(0);
    return mapped(addresses, [&](int64_t it) { return (it - first) / 4; });
  }
};

TEST_F(Agreement, OnTheReferencesAllocationsAndSignaturesOfTheExamples) {
  for (Words program : {Words{"book", "5000", "16", "4"}, Words{"tree", "5000", "20"},
                        Words{"graph", "3000", "20"}, Words{"particles", "5000", "20"}}) {
    const std::string name = program[0];
    program[0] = EXAMPLES + name;
    for (const std::string recorder : {"valgrind", "native", "auto"}) {
      Command recording =
          command({"record", "-o", recorder, "--recorder", recorder, "--inside", "main", "--"});
      recording.arguments.insert(recording.arguments.end(), program.begin(), program.end());
      // Valgrind has no AVX-512, and the C library must pick the same memcpy under both.
      recording.environment["GLIBC_TUNABLES"] = "glibc.cpu.hwcaps=-AVX512F,-AVX512VL";
      ASSERT_TRUE(run_and_capture(recording).status.succeeded());
    }
    EXPECT_EQ(report("valgrind").at("recorder"), "valgrind");
    EXPECT_EQ(report("auto").at("recorder"), "native");
    const nlohmann::json own = own_part(report("native"), name);
    EXPECT_GT(own.at("references").size(), 5U) << name;
    EXPECT_THAT(nlohmann::json::diff(own, own_part(report("valgrind"), name)), IsEmpty()) << name;
    EXPECT_EQ(report("native").at("allocations"), report("valgrind").at("allocations")) << name;
    EXPECT_GT(overlap("native", "valgrind"), 95) << name;
    EXPECT_GT(overlap("native", "auto"), 99.9) << name;
  }
}

TEST_F(Agreement, ABlockThatThreadsPassOnIsKnownAtEachUse) {
  record({"--trace", "trace"}, {kWorker, "pass"});
  std::string pc;
  const nlohmann::json whole = report();
  for (const nlohmann::json& it : whole.at("instructions")) {
    if (it.at("function") == "mark") pc = it.at("offset");
  }
  std::set<std::string> objects;
  for (const nlohmann::json& row : json({"dump", "trace", "--thread", "1"})) {
    if (row.at("pc").is_string() && row.at("pc").get<std::string>().ends_with("worker+" + pc))
      objects.insert(row.at("object").get<std::string>());
  }
  EXPECT_EQ(objects.size(), 2000U);
}

TEST_F(Agreement, WaitingForAnotherThreadMakesNoReferences) {
  record({}, {kWorker, "spin"});
  EXPECT_EQ(references_in(report(), "spin_twice"), 1000);
}

TEST_F(Agreement, GathersAndMasksGiveTheirActiveElements) {
  if (__builtin_cpu_supports("avx2")) {
    EXPECT_THAT(offsets_in("gather_8"), ElementsAre(0, 20, -3, 500, 7, 5));
  }
  if (__builtin_cpu_supports("avx512f")) {
    EXPECT_THAT(offsets_in("gather_16"), ElementsAre(0, 20, -3, 500, 7, 5));
  }
}

TEST_F(Agreement, TheProgramMayCheckAlignmentAndStepItself) {
  EXPECT_THAT(record({}, {kWorker, "flags"}), HasSubstr("wrote"));
}

TEST_F(Agreement, AProgramThatTakesTheGsRegisterIsLetGo) {
  const CapturedRun result = run({"record", "-o", "profile", "--", kWorker, "gs"});
  EXPECT_EQ(result.out, "done 1\n");
  EXPECT_THAT(result.err, HasAll({"gs register", "--recorder valgrind"}));
  EXPECT_EQ(report().at("truncated"), true);
}

TEST_F(Agreement, ValgrindServesWhereTheNativeRecorderCannot) {
  const auto limited = [&](const std::string& recorder) {
    Command it =
        command({"record", "-o", "profile", "--recorder", recorder, "--", kWorker, "churn", "10"});
    it.arguments.insert(it.arguments.begin(), {"sh", "-c", "ulimit -f 100000; exec \"$@\"", "sh"});
    return run_and_capture(it);
  };
  EXPECT_THAT(limited("native"), IsRefusal({"native recorder cannot take it", "File too large"}));
  const CapturedRun result = limited("auto");
  EXPECT_EQ(result.out, "done 0\n");
  EXPECT_THAT(result.err, HasSubstr("ran under Valgrind"));
  EXPECT_EQ(report().at("recorder"), "valgrind");
  EXPECT_EQ(marks(), 1000);
}

}  // namespace
}  // namespace refprof
