// `refprof simulate` on real programs.

#include <filesystem>
#include <regex>

#include "support/workspace.h"

namespace refprof {
namespace {

constexpr const char* kList = SIMULATE_PROGRAMS "/shuffled_list_o2";
constexpr const char* kTable = SIMULATE_PROGRAMS "/random_table";

class SimulateProgram : public testing::Test, protected Workspace {};

TEST_F(SimulateProgram, AShuffledListLosesMostMisses) {
  for (const char* list : {SIMULATE_PROGRAMS "/shuffled_list_o1", kList}) {
    output({"record", "-o", "train.refprof", "--", list, "3000", "20", "7"});
    for (const Words& size : {Words{"337", "300"}, {"5003", "40"}, {"20011", "20"}}) {
      const nlohmann::json result =
          json({"simulate", "--train", "train.refprof", "--", list, size[0], size[1], "1"});
      EXPECT_GE(result.at("streams").at("coverage"), 0.6) << list << ' ' << size[0];
      EXPECT_EQ(result.at("by_line").at(0).at("function"), "add_up");
    }
  }
}

TEST_F(SimulateProgram, RandomAccessesNeitherLoseNorGainMisses) {
  for (const char* kind : {"load", "update"}) {
    output({"record", "-o", "train.refprof", "--", kTable, "256", "100000", "7", kind});
    for (const char* kibibytes : {"12", "256", "8192"}) {
      const nlohmann::json result = json(
          {"simulate", "--train", "train.refprof", "--", kTable, kibibytes, "500000", "1", kind});
      EXPECT_NEAR(result.at("streams").at("relative_misses"), 1, 0.02) << kind << ' ' << kibibytes;
    }
  }
}

TEST_F(SimulateProgram, AgreesWithCachegrind) {
  const CapturedRun peer = run_and_capture(
      {.arguments = {"valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=32768,8,64",
                     "--cachegrind-out-file=" + path("counts"), kList, "5003", "40", "1"}});
  std::smatch match;
  ASSERT_TRUE(std::regex_search(peer.err, match, std::regex("D1  misses: +([0-9,]+)")));
  std::string digits = match[1];
  std::erase(digits, ',');
  const nlohmann::json result = json({"simulate", "--cache", "32k,8,64", "--keep-stack",
                                      "--prefetchers", "none", "--", kList, "5003", "40", "1"});
  EXPECT_NEAR(result.at("base").at("misses").get<double>() / std::stod(digits), 1, 0.01);
}

TEST_F(SimulateProgram, ProgramPipeAndFileGiveOneResult) {
  output({"record", "--trace", "list.trace", "--", kList, "1000", "20", "1"});
  const CapturedRun of_file = run({"simulate", "list.trace"});
  EXPECT_THAT(of_file.out, HasAll({"add_up  shuffled_list.cpp:", "streams, ideal"}));
  EXPECT_EQ(run({"simulate", "-"}, read("list.trace")).out, of_file.out);
  const CapturedRun live = run({"simulate", "--", kList, "1000", "20", "1"});
  EXPECT_EQ(live.err, "20000\n") << "the program runs once, and prints to standard error";

  // The loader's look-ups vary a little between two runs, but the walks do not.
  EXPECT_EQ(json({"simulate", "--", kList, "1000", "20", "1"}).at("by_line").at(0),
            json({"simulate", "list.trace"}).at("by_line").at(0));
}

TEST_F(SimulateProgram, TrainsOnAProfileOfAnEarlierBuild) {
  std::filesystem::copy_file(kList, path("list"));
  output({"record", "--", "./list", "500", "20", "2"});
  std::filesystem::copy_file(SIMULATE_PROGRAMS "/shuffled_list_o1", path("list"),
                             std::filesystem::copy_options::overwrite_existing);
  const nlohmann::json result =
      json({"simulate", "--train", "list.refprof", "--", "./list", "1000", "20", "1"});
  EXPECT_GT(result.at("matched_code"), 99);
  output({"record", "--", "./list", "500", "20", "2"});
  const double of_this_build =
      json({"simulate", "--train", "list.refprof", "--", "./list", "1000", "20", "1"})
          .at("streams")
          .at("relative_misses");
  EXPECT_LT(of_this_build, 0.7);
  EXPECT_NEAR(result.at("streams").at("relative_misses"), of_this_build, 0.02);
}

}  // namespace
}  // namespace refprof
