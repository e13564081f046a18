// The preloaded library, started as a deployment would.
#include "abi/contract.h"
#include "pools/planned.h"

namespace refprof {
namespace {

class PoolLibrary : public Preloading {
 protected:
  CapturedRun shell(const std::string& script) const {
    return preload({"bash", "-c", script, subject});
  }

  const std::string subject = built("pools_subject");
  const std::string host = built("pools_host");
  const std::string plugin = built("libpools_plugin.so");
};

TEST_F(PoolLibrary, NeedsOnlyTheCLibrary) {
  EXPECT_THAT(run_and_capture({{"ldd", POOLS_LIBRARY}}),
              Prints(testing::MatchesRegex("(\t(linux-vdso|libc\\.so|/lib64/ld-)[^\n]*\n)+")));
}

TEST_F(PoolLibrary, CoversEveryEntryPointOverEachAllocator) {
  Planner(subject).pool_at_site().save(here);
  for (const char* allocator : {"", "libjemalloc.so.2", REFPROF_MIMALLOC}) {
    SCOPED_TRACE(allocator);
    EXPECT_THAT(preload({subject, "c"}, allocator),
                Prints("malloc=1 calloc=1 realloc=1 reallocarray=1 memalign=1 aligned_alloc=1 "
                       "posix_memalign=1 largest=1 larger=0 empty=0 stricter=0 elsewhere=0 "
                       "foreign=0 fitting=1 grown=0 "));
    EXPECT_THAT(preload({subject, "operators"}, allocator), Prints("pooled=24 reused=24"));
  }
}

TEST_F(PoolLibrary, NewCallsItsHandlerAndThrows) {
  Planner(subject).pool_at_site().save(here);
  for (const char* allocator : {"", "libjemalloc.so.2"}) {
    EXPECT_THAT(preload({subject, "exceptions"}, allocator), Prints("caught after 3"));
  }
}

TEST_F(PoolLibrary, ReplacedOperatorsSeeEveryCall) {
  all_sites = true;
  // What they take from malloc is pooled all the same.
  EXPECT_THAT(preload({built("pools_own_new"), "operators"}), Prints("pooled=24 reused=24"));
  EXPECT_THAT(preload({subject, "operators"}, built("libpools_new_library.so")),
              Prints("pooled=24 reused=24"));
}

TEST_F(PoolLibrary, AProgramWithItsOwnMallocIsLeftAlone) {
  Planner(built("pools_own_malloc")).pool_at_site().save(here);
  EXPECT_THAT(preload({built("pools_own_malloc")}), WarnsOnce("alone=0 ", {"its own malloc"}));
}

TEST_F(PoolLibrary, KnowsAProgramAtAFixedAddressWithoutABuildId) {
  Planner(built("pools_fixed")).pool_at_site().save(here);
  EXPECT_THAT(preload({built("pools_fixed")}), Prints("alone=1 "));
}

TEST_F(PoolLibrary, MatchesOuterCallsOnTheStack) {
  Planner(subject).pool_via_a().save(here);
  EXPECT_THAT(preload({subject, "contexts"}), Prints("site=0 a=1 b=0 outer=1 "));
  Planner deep(subject);
  deep.pool({{{deep.call("site"), deep.call("via_a", kCallerAt),
               deep.call("outer", kOuterCallerAt)}}})
      .save(here);
  EXPECT_THAT(preload({subject, "contexts"}), Prints("site=0 a=0 b=0 outer=1 "));
}

TEST_F(PoolLibrary, TheLongestContextWinsAndContextsSharePools) {
  Planner planner(subject);
  planner.pool_at_site().pool_via_a().pool(
      {{{planner.call("site"), planner.call("via_a", kCallerAt),
         planner.call("outer", kOuterCallerAt)}},
       {{planner.call("other_site")}}});
  planner.save(here);
  EXPECT_THAT(preload({subject, "neighbours"}), Prints("+||+"));
  all_sites = true;
  EXPECT_THAT(preload({subject, "neighbours"}), Prints("+++|"));
}

TEST_F(PoolLibrary, EachHintKeepsAnOwnersBlocksTogether) {
  const auto percent_adjacent = [&](uint8_t planned, size_t actual) {
    Planner(subject).pool_at_site(planned).save(here);
    return std::stoi(preload({subject, "owners", std::to_string(actual)}).out);
  };
  for (size_t hint = 0; hint < pools::kHintNames.size(); ++hint) {
    EXPECT_GE(percent_adjacent(static_cast<uint8_t>(hint), hint), 90) << pools::kHintNames[hint];
  }
  EXPECT_LE(percent_adjacent(1, 0), 10);
}

TEST_F(PoolLibrary, AWildHintIsHarmless) {
  Planner(subject).pool_at_site(0).save(here);
  EXPECT_THAT(preload({subject, "wild"}), Prints("pooled=50000"));
}

TEST_F(PoolLibrary, ReadsNoStackButTheThreadsOwn) {
  Planner far(subject);
  far.pool_via_a().pool({{{far.call("site"), far.call("via_b", pools::kMaxStackOffset)}}});
  for (const Planner& planner : {far, Planner(subject).pool_at_site(15)}) {
    planner.save(here);
    EXPECT_THAT(preload({subject, "stacks"}),
                Prints("coroutine=0 signal=0 own=1 coroutine=0 signal=0 own=1 "));
  }
}

TEST_F(PoolLibrary, ThreadsFreeEachOthersBlocksWhileOneForks) {
  Planner(subject).pool_via_a().save(here);
  EXPECT_THAT(preload({subject, "threads", "30"}), Prints("unpooled=0"));
  EXPECT_THAT(preload({subject, "threads", "30"}, "libjemalloc.so.2"), Prints("unpooled=0"));
}

TEST_F(PoolLibrary, OthersMayAllocateInDlsymAndInForkHandlers) {
  all_sites = true;
  EXPECT_THAT(preload({subject, "threads", "5"}, built("libpools_neighbour.so")),
              Prints("unpooled=0 early"));
}

TEST_F(PoolLibrary, AForkMayWaitForAThreadThatAllocates) {
  all_sites = true;
  for (const char* lock : {"stream", "handler"}) {
    EXPECT_THAT(preload({built("pools_forker"), lock}), Prints("pooled=1")) << lock;
  }
}

TEST_F(PoolLibrary, WorksUnderLimitsOnMemory) {
  Planner(subject).pool_at_site().save(here);
  EXPECT_THAT(shell("ulimit -v 100000; $0 one"), Prints("one=1 "));
  EXPECT_THAT(shell("ulimit -d 100000; $0 one"), Prints("one=1 "));
}

TEST_F(PoolLibrary, FollowsLibrariesAsTheyAreLoadedAndUnloaded) {
  const std::string without_id = built("libpools_plugin_without_id.so");
  const Words program{host, "libpools_plugin.so", without_id, plugin};
  Planner(host).module(plugin).pool_via_a().save(here);
  EXPECT_THAT(preload(program), Prints("host=0 caught=1 caught=0 caught=1 "));
  Planner(host).module(without_id).pool_via_a().save(here);
  EXPECT_THAT(preload(program), Prints("host=0 caught=0 caught=1 caught=0 "));
}

TEST_F(PoolLibrary, ALibraryOfAnotherBuildLosesOnlyItsOwnContexts) {
  Planner planner(host);
  planner.pool_at_site().module(plugin).pool_via_a().plan.modules[1].identity = "abcd";
  planner.save(here);
  const auto expected = WarnsOnce("host=1 caught=0 caught=0 ", {plugin, "not the build"});
  EXPECT_THAT(preload({host, plugin, plugin}), expected);
  EXPECT_THAT(preload({host, plugin, plugin}, plugin), expected);
}

TEST_F(PoolLibrary, OtherProgramsStaySilentAndPassThePlanOn) {
  Planner(subject).pool_at_site().save(here);
  EXPECT_THAT(shell("cd /; env $0 one | cat; /bin/true"), Prints("one=1 "));
}

TEST_F(PoolLibrary, ABadPlanGivesOneWarning) {
  const std::string script = "$0 one | cat";
  EXPECT_THAT(shell(script), WarnsOnce("one=0 ", {"a.plan", "No such file", "runs unchanged"}));
  Planner planner(subject);
  const std::string text = plan_as_text(planner.pool_at_site().plan);
  here.write("a.plan", text.substr(0, text.rfind("end")));
  EXPECT_THAT(shell(script), WarnsOnce("one=0 ", {"a.plan:7: ", "cut short"}));
  planner.plan.modules[0].identity = "abcd";
  planner.save(here);
  EXPECT_THAT(shell(script), WarnsOnce("one=0 ", {"another build of pools_subject"}));
}

TEST_F(PoolLibrary, RealProgramsGiveTheSameOutputWithEverySitePooled) {
  all_sites = true;
  const std::string source = REFPROF_SOURCE_DIR;
  for (const Words& program : std::vector<Words>{
           {"perl", "-e",
            "$h{$_ * 7919 % 5003} .= $_ for 1 .. 50000; delete $h{$_ * 3} for 1 .. 999;"
            "print qq($_ $h{$_}\\n) for sort keys %h"},
           {"sqlite3", ":memory:",
            "create table t as select value k, hex(value * value) v from generate_series(1, 20000);"
            "create index i on t(v); delete from t where k % 3 = 0;"
            "select k % 50, group_concat(v) from t group by 1"},
           {"xz", "-T2", "-1", "--block-size=16KiB", "-c", subject},
           {"clang-format", "--style=LLVM", source + "/tests/pools/library_test.cpp"}}) {
    const CapturedRun plain = run_and_capture({program});
    ASSERT_GT(plain.out.size(), 1000U) << plain.err;
    EXPECT_THAT(preload(program), Prints(plain.out)) << program[0];
  }
}

}  // namespace
}  // namespace refprof
