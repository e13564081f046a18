// Tests writing, reading and refusing plan files.
#include "features/run/plan_file.h"

#include <absl/strings/str_replace.h>

#include "abi/plan_parser.h"
#include "support/errors.h"
#include "support/properties.h"

namespace refprof {
namespace {

constexpr const char* kFrozenPlan = REFPROF_SOURCE_DIR "/tests/frozen/v1.plan";

Plan frozen_content() {
  return {.modules = {{"/opt/caf\xc3\xa9 #1/app", "0123456789abcdef0123456789abcdef01234567"},
                      {"/usr/lib/libtree.so.1", "fedcba9876543210"}},
          .pools = {{.contexts = {{{{0, 0x11a4, 0}}, 0, "add_order  book.cpp:88"}},
                     .why = {"Lists are walked in turn.", "A \"quote\", a \\ and a\nbreak."}},
                    {.contexts = {{{{1, 0x2f10, 0}, {1, 0x3000, 24}, {0, 0x1c2b, 4096}}, 15, ""},
                                  {{{0, 0x1300, 0}}, {}, "grow  tree.c:5"}}}},
          .notes = {"Trained on ./app small"}};
}

Plan parse(const std::string& text) { return plan_from_text(text, "a.plan"); }

bool is_refused(const std::string& text) {
  return testing::Value([&] { parse(text); }, FailsWith("a.plan:"));
}

// Never regenerate the file: add a sample for each new version.
TEST(PlanFile, Version1GivesAllThatItGave) { EXPECT_EQ(read_plan(kFrozenPlan), frozen_content()); }

TEST(PlanFile, Version2GivesAllThatItGave) {
  using Kind = LoopStep::Kind;
  using Pages = PlanHugePages::Kind;
  const Plan plan{.modules = {{"/opt/app", "0123456789abcdef0123456789abcdef01234567"},
                              {"/usr/lib/libtree.so.1", "fedcba9876543210"}},
                  .pools = {{.contexts = {{{{0, 0x11a4, 0}}, 0}}, .has_small_owners = true}},
                  .notes = {"Memory budget: 20%"},
                  .allocator = PlanAllocator{"/usr/lib/libmimalloc.so.2", {"It is quicker."}},
                  .huge_pages = {{Pages::heap},
                                 {Pages::site, {1, 0x2f10}, "grow  table.c:9", {"It is large."}},
                                 {Pages::globals, {1}}},
                  .loops = {{1,
                             {{Kind::enter},
                              {Kind::count},
                              {.kind = Kind::hook, .saved = 1 << 1 | 1 << 11},
                              {Kind::add, 0x1200, {"\x48\x8b\x0d\x10"}, 7, 3},
                              {.kind = Kind::stream,
                               .source = 7,
                               .scratch = 1,
                               .distance = 16,
                               .offsets = {8, -64},
                               .offset_count = 2},
                              {Kind::copy, 0x1300, {"\x48\x8b\x3f"}, 3},
                              {Kind::copy, 0x1303, {"\x48\x85\xff"}, 3},
                              {Kind::copy, 0x1306, {"\x75\xf8"}, 2}},
                             "walk  list.c:5",
                             {"It repeats."}}},
                  .history_percent = 17};
  EXPECT_EQ(read_plan(REFPROF_SOURCE_DIR "/tests/frozen/v2.plan"), plan);
  EXPECT_EQ(parse(plan_as_text(plan)), plan);
}

TEST(PlanFile, AnErrorInALoopNamesTheLineAndTheCause) {
  for (const auto& example : std::vector<std::pair<std::string, std::string>>{
           {"copy 0x10 90", "order of address"},
           {"copy 0x20 909", "in hex"},
           {"copy 0x20 90909090 relative 1", "4-byte distance"},
           {"add 0x20 90", "`hook`"},
           {"hook rsp", "other than rsp"},
           {"count", "one `count`"},
           {"context 0+0x10", "`pool`"},
           {"pool", "an `enter`"},
           {"history 10", "percentage"}}) {
    const std::string text = "refprof-plan 2\nmodule 0 ab \"app\"\nloop 0\ncount\ncopy 0x10 90\n" +
                             example.first + "\nend unchecked\n";
    EXPECT_THAT([&] { parse(text); }, FailsWith("a.plan:6: ", example.second)) << example.first;
  }
}

TEST(PlanFile, AnyPlanComesBack) {
  EXPECT_TRUE(rc::check([] {
    const auto text = [] { return *rc::gen::container<std::string>(rc::gen::arbitrary<char>()); };
    Plan plan{.notes = {text(), std::string("\0\r\n\"\\x41#", 9)}};
    for (uint32_t i = pick(1, 3); i > 0; --i) plan.modules.push_back({text(), std::to_string(i)});
    plan.pools.resize(pick(0, 3));
    for (PlanPool& pool : plan.pools) {
      pool.why = {text()};
      pool.contexts.resize(pick(0, 3));
      for (PlanContext& context : pool.contexts) {
        for (uint32_t i = 0, calls = pick(1, 4); i < calls; ++i) {
          context.calls.push_back({pick(0, static_cast<uint32_t>(plan.modules.size() - 1)),
                                   *rc::gen::arbitrary<uint64_t>(), i == 0 ? 0 : 8 * pick(1, 512)});
        }
        if (pick(0, 1) == 1) context.owner_hint = static_cast<uint8_t>(pick(0, 15));
        context.place = text();
      }
    }
    RC_ASSERT(parse(plan_as_text(plan)) == plan);
  }));
}

TEST(PlanFile, ReadsAsEditorsSaveIt) {
  const std::string text = read_file(kFrozenPlan);
  for (const std::string& saved :
       {"\xef\xbb\xbf" + absl::StrReplaceAll(text, {{"\n", "\r\n"}}),
        absl::StrReplaceAll(text, {{"\n", "\r"}}),
        "\n# mine\n" + absl::StrReplaceAll(text, {{"\n", " # why not\n\n\t"}}),
        absl::StrReplaceAll(text, {{"context ", "CONTEXT\t"},
                                   {"0x11a4", "0X11A4"},
                                   {"rbx", "RBX"},
                                   {"fedcba", "FEDCBA"},
                                   {"refprof-plan", "Refprof-Plan"}}),
        text.substr(0, text.size() - 1), text.substr(0, text.rfind("end")) + "End Unchecked"}) {
    EXPECT_EQ(parse(saved), frozen_content()) << saved;
  }
}

TEST(PlanFile, CutAtAnyByteIsRefused) {
  const std::string text = read_file(kFrozenPlan);
  for (size_t size = 0; size + 1 < text.size(); ++size) {
    EXPECT_TRUE(is_refused(text.substr(0, size))) << size;
  }
}

TEST(PlanFile, NoFlippedBitChangesItsMeaningUnseen) {
  const std::string text = read_file(kFrozenPlan);
  for (size_t bit = 0; bit < 8 * text.size(); ++bit) {
    std::string damaged = text;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    EXPECT_TRUE(is_refused(damaged) || parse(damaged) == frozen_content()) << damaged;
  }
}

TEST(PlanFile, AnErrorNamesTheLineAndTheCause) {
  for (const auto& example : std::vector<std::pair<std::string, std::string>>{
           {"pools", "must start with note"},
           {"pool 2", "goes on"},
           {"why unquoted", "double quotes"},
           {R"(why "open\")", "closing quote"},
           {R"(why "\x4")", "escapes"},
           {R"(module 2 ab "x")", "in order"},
           {R"(module 1 xyz "x")", "hex digits"},
           {"context 11a4", "as in 0+0x11a4"},
           {"context 0+0x10000000000000000", "as in 0+0x11a4"},
           {"context 1+0x10", "module"},
           {"context 0+0x10@sp+8", "first call"},
           {"context 0+0x10 from 0+0x20", "@sp+N"},
           {"context 0+0x10 from 0+0x20@sp+12", "multiple of 8"},
           {"context 0+0x10 from 0+0x20@sp+4104", "4096"},
           {"context 0+0x1 from 0+0x2@sp+8 from 0+0x3@sp+16 from 0+0x4@sp+24 from 0+0x5@sp+32",
            "at most 4"},
           {"context 0+0x10 owner rax", "rbx"},
           {"end 0123456789abcdef", "end unchecked"}}) {
    const std::string text =
        "refprof-plan 1\r\nmodule 0 ab \"app\"\n\npool\n" + example.first + "\nend unchecked\n";
    EXPECT_THAT([&] { parse(text); }, FailsWith("a.plan:5: ", example.second)) << example.first;
  }
  EXPECT_THAT([] { parse("refprof-plan 3\nnew things"); }, FailsWith("a.plan:1: ", "upgrade"));
  EXPECT_THAT([] { parse("REFPROFP"); }, FailsWith("a.plan:1: ", "not a plan"));
  EXPECT_THAT([] { parse("refprof-plan 1\nwhy \"\""); }, FailsWith("a.plan:2: ", "`pool`"));
  EXPECT_THAT([] { parse("refprof-plan 1\nend unchecked\npool"); }, FailsWith(":3: ", "after"));
}

TEST(PlanFile, KeepsToItsLimits) {
  Plan full{.modules = std::vector<PlanModule>(kMaxPlanModules, {"app", "ab"}),
            .pools = std::vector<PlanPool>(pools::kMaxPools)};
  full.pools[0].contexts.assign(kMaxPlanContexts, {{{0, 0x10, 0}}});
  EXPECT_EQ(parse(plan_as_text(full)), full);
  std::array<Plan, 3> over{full, full, full};
  over[0].modules.push_back(full.modules[0]);
  over[1].pools.emplace_back();
  over[2].pools[1].contexts.push_back(full.pools[0].contexts[0]);
  EXPECT_THAT([&] { plan_as_text(over[0]); }, FailsWith("256 modules"));
  EXPECT_THAT([&] { plan_as_text(over[1]); }, FailsWith("1024 pools"));
  EXPECT_THAT([&] { plan_as_text(over[2]); }, FailsWith("8192 contexts"));
  EXPECT_THAT([] { parse(std::string(kMaxPlanBytes + 1, '\n')); }, FailsWith("16 MiB"));
}

}  // namespace
}  // namespace refprof
