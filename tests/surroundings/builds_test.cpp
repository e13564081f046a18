// Recording programs made with other compilers, ways of linking and allocators.
#include "surroundings/marks.h"

namespace refprof {
namespace {

using testing::HasSubstr;
using testing::Not;

class Builds : public Marks {
 protected:
  void build(Words words, const Words& sources) const {
    for (const std::string& name : sources)
      words.push_back(REFPROF_SOURCE_DIR "/tests/surroundings/programs/" + name);
    words.insert(words.end(), {"-o", path("app")});
    const CapturedRun result = run_and_capture({words});
    ASSERT_TRUE(result.status.succeeded()) << result.err;
  }

  /// The sites that allocated 1,000 blocks of 52 bytes, as "FILE:LINE".
  Words node_sites() const {
    Words sites;
    const nlohmann::json origins = report().at("origins");
    for (const nlohmann::json& origin : origins) {
      if (origin.value("allocations", 0) != 1000 || origin.at("allocated_bytes") != 52'000)
        continue;
      const std::string file = origin.at("file");
      sites.push_back(file.substr(file.rfind('/') + 1) + ":" + origin.at("line").dump());
    }
    return sites;
  }
};

TEST_F(Builds, OfEachCompilerAndKindShowTheirAllocations) {
  for (Words words :
       {Words{"gcc", "-static"}, Words{"gcc", "-static-pie"}, Words{"gcc", "-no-pie"},
        Words{"gcc", "-pie", "-fpie"}, Words{"clang", "-gdwarf-5"}, Words{"clang", "-static"}}) {
    words.insert(words.end(), {"-g", "-O1"});
    build(words, {"nodes.c", "mark.c"});
    record({}, {"./app"});
    EXPECT_EQ(node_sites(), Words{"nodes.c:9"}) << shell_quote(words);
    EXPECT_EQ(marks(), 1000);
  }
}

TEST_F(Builds, EachAllocatorIsObservedAndItsOwnWorkLeftOut) {
  build({"gcc", "-g", "-O1"}, {"nodes.c", "mark.c"});
  for (const std::string library :
       {"libjemalloc.so.2", REFPROF_MIMALLOC, "libtcmalloc_minimal.so.4"}) {
    Command preloaded = command({"record", "-o", "profile", "--inside", "main", "--", "./app"});
    preloaded.environment["LD_PRELOAD"] = library;
    ASSERT_TRUE(run_and_capture(preloaded).status.succeeded());
    EXPECT_THAT(report().at("modules").dump(), HasSubstr(library));
    EXPECT_EQ(node_sites(), Words{"nodes.c:9"}) << library;
    EXPECT_LT(report().at("references"), 5000) << library;
  }
}

TEST_F(Builds, RustNamesTheUsersLine) {
  build({"rustc", "-g", "-O"}, {"nodes.rs"});
  record({}, {"./app"});
  EXPECT_EQ(node_sites(), Words{"nodes.rs:10"});
  EXPECT_THAT(record({"--inside", "nodes::add_up"}, {"./app"}), Not(HasSubstr("--inside")));
  EXPECT_NEAR(report().at("references").get<double>(), 2000, 10);
}

TEST_F(Builds, AStrippedStaticProgramIsNamedByAddress) {
  build({"gcc", "-static", "-s", "-O1"}, {"nodes.c", "mark.c"});
  EXPECT_THAT(record({}, {"./app"}), HasAll({"No allocator", "not stripped"}));
  EXPECT_GT(report().at("hot_references"), 900);
}

}  // namespace
}  // namespace refprof
