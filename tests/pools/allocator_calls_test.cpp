// Pooled blocks in the calls that go past `free` and `realloc`.
#include <sstream>

#include "features/run/plan_file.h"
#include "pools/planned.h"

namespace refprof {
namespace {

class AllocatorCalls : public Preloading {
 protected:
  AllocatorCalls() { Planner(program).pool_at_site().save(here); }

  /// The library's functions that take a block or promise its size, going by their names.
  static Words block_calls_of(const std::string& library) {
    const std::string script =
        "nm -D --defined-only -j $(cc -print-file-name=$0) | grep -Ev '^mallocx|deferred' | grep "
        "-E "
        "'free$|free_(size|align)|^tc_delete|^_Zd|allocx$|re[cz]?alloc[^_]*($|_al)|expand|owned|"
        "(usable|malloc|good)_size|contains_block|in_heap_region|"
        "(22TCMallocImplementation|Extension_).*Get(Alloc|Own)'";
    std::istringstream lines(run_and_capture({{"sh", "-c", script, library}}).out);
    Words names;
    for (std::string name; lines >> name;) names.push_back(name);
    return names;
  }
  Words with(Words words, const Words& names) const {
    words.insert(words.begin(), program);
    words.insert(words.end(), names.begin(), names.end());
    return words;
  }
  nlohmann::json tune(const std::string& name) const {
    return here.json({"tune", "--no-measure", "-o", "a.plan", "--memory-budget", "12.5", "--cache",
                      "32k,8,64+512k,8,64+8M,16,64", "--", built(name)});
  }

  const std::string program = built("pools_allocator_calls");
  const std::string plugin = built("libpools_freeing_plugin.so");
};

TEST_F(AllocatorCalls, AllThatAnAllocatorExportsTakePooledBlocks) {
  for (const char* library : {"libjemalloc.so.2", REFPROF_MIMALLOC, "libtcmalloc_minimal.so.4"}) {
    SCOPED_TRACE(library);
    const Words names = block_calls_of(library);
    ASSERT_GE(names.size(), 20U);
    const Words words = with({"dlsym", library}, names);
    ASSERT_THAT(run_and_capture({words, {{"LD_PRELOAD", library}}}), Prints("pooled=0"));
    EXPECT_THAT(preload(words, library), Prints(fmt::format("pooled={}", names.size())));
  }
}

TEST_F(AllocatorCalls, JemallocAnswersQueriesAboutPooledBlocks) {
  const char* library = "libjemalloc.so.2";
  ASSERT_THAT(run_and_capture({{program, "mallctl"}, {{"LD_PRELOAD", library}}}),
              Prints("pooled=0"));
  EXPECT_THAT(preload({program, "mallctl"}, library), Prints("pooled=4"));
}

TEST_F(AllocatorCalls, AProbeFindsNoAllocatorThatIsNotThere) {
  EXPECT_THAT(preload(with({"probe"}, {"sdallocx", "nallocx", "mi_free", "tc_free", "reallocf"})),
              Prints("pooled=1"));
}

TEST_F(AllocatorCalls, ThoseOfTheCLibraryTakePooledBlocks) {
  EXPECT_THAT(preload({program, "libc"}), Prints("pooled=5"));
  EXPECT_THAT(preload({program, "dlsym", "libc.so.6", "free", "realloc", "reallocarray",
                       "malloc_usable_size"}),
              Prints("pooled=4"));
  EXPECT_THAT(preload({program, "kept"}, plugin), Prints("pooled=1"));
}

TEST_F(AllocatorCalls, PluginsThatBindToTheirOwnCLibraryTakePooledBlocks) {
  EXPECT_THAT(preload({program, "deepbind", plugin}), Prints("pooled=4"));
  EXPECT_THAT(preload({program, "dlmopen", plugin}), Prints("pooled=150"));
}

TEST_F(AllocatorCalls, AProgramThatFreesWithSdallocxGetsPoolsAndItsBudget) {
  EXPECT_EQ(tune("pools_lists_sdallocx").at("pools").size(), 1U);
  EXPECT_THAT(preload({built("pools_lists_sdallocx")}), Prints("pooled=1"));
  EXPECT_EQ(memory_percent_of(read_plan(here.path("a.plan"))), 12.5);
}

TEST_F(AllocatorCalls, TunePromisesNothingForCallsThatAreNeverPooled) {
  const nlohmann::json tuning = tune("pools_lists_mi_malloc");
  EXPECT_THAT(tuning.at("pools"), testing::IsEmpty());
  EXPECT_THAT(tuning.at("notes").dump(), HasAll({"6000 allocations", "only those from malloc"}));
}

TEST_F(AllocatorCalls, AdviceNamesTuneOnlyForCallsThatItCanPool) {
  const auto tunable_pools = [&](const std::string& name) {
    const nlohmann::json advice =
        here.json({"advise", "--cache", "8k,8,64+32k,8,64", "--", built(name)});
    std::vector<bool> tunable;
    for (const nlohmann::json& finding : advice.at("findings")) {
      if (finding.at("placement") == "by-instance") tunable.push_back(finding.at("tune_suffices"));
    }
    return tunable;
  };
  EXPECT_THAT(tunable_pools("pools_lists_sdallocx"), testing::ElementsAre(true));
  EXPECT_THAT(tunable_pools("pools_lists_mi_malloc"), testing::ElementsAre(false));
}

TEST_F(AllocatorCalls, AnUnknownOneLeavesThePoolsOff) {
  const Words cause{"pools_lists_odd calls odd_header_of of libpools_odd_allocator.so"};
  const nlohmann::json tuning = tune("pools_lists_odd");
  EXPECT_THAT(tuning.at("pools"), testing::IsEmpty());
  EXPECT_THAT(tuning.at("obstacle").dump(), HasAll(cause));
  all_sites = true;
  EXPECT_THAT(preload({built("pools_lists_odd")}), WarnsOnce("pooled=0", cause));
  const std::string allocator = built("libpools_odd_allocator.so");
  EXPECT_THAT(preload({program, "probe"}, allocator), WarnsOnce("pooled=0", {"calls dlsym"}));
  const Words nested{"run", "--all-sites", "--", "bash", "-c", "$0; $0", built("pools_lists_odd")};
  Command command = here.command(nested);
  command.environment["LD_PRELOAD"] = allocator;
  EXPECT_THAT(run_and_capture(command), WarnsOnce("pooled=0pooled=0", {"bash calls"}));
  EXPECT_THAT(preload({built("pools_memory"), "none"}, allocator), Prints("1 0"));
}

}  // namespace
}  // namespace refprof
