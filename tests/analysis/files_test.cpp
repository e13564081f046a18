// Native traces and profile files.
#include <algorithm>
#include <functional>
#include <random>

#include "analysis/profile/profile_file.h"
#include "base/chunk_file.h"
#include "input/trace/native.h"
#include "support/errors.h"
#include "support/ids.h"
#include "support/memory_files.h"
#include "support/properties.h"
#include "support/test_trace.h"

namespace refprof {
namespace {

constexpr size_t kFileHeaderBytes = 12;

struct ReadBack {
  TestTrace trace;
  TraceEnd end;
};

ReadBack read_trace_bytes(const std::string& bytes) {
  MemoryInput input(bytes, "a.trace");
  ReadBack result;
  result.end = read_native_trace(input, result.trace);
  return result;
}

Profile read_profile_bytes(const std::string& bytes) {
  MemoryInput input(bytes, "a.refprof");
  return read_profile(input);
}

std::string bytes_of_profile(const Profile& profile) {
  return written_by([&](File& file) { write_profile(profile, file); });
}

std::string flipped(std::string bytes, size_t at, int bits) {
  bytes[at] = static_cast<char>(bytes[at] ^ bits);
  return bytes;
}

Event event_from(uint64_t a, uint64_t b, const std::string& text) {
  const bool flag = a % 2 == 0;
  const auto small = static_cast<uint32_t>(b);
  const std::vector<Event> events{
      RunStart{{text, "", text}, flag},
      AccessPoint{a, small, flag ? AccessKind::load : AccessKind::store, b % 2 == 0},
      CallStack{std::vector<uint64_t>(b % 4, a), std::vector<uint64_t>(b % 4, b)},
      ThreadSwitch{small},
      Allocation{a, b, ~small, std::vector<uint64_t>(a % 17, b), flag, b % 2 == 0},
      Free{a, flag},
      AllocatorCall{flag},
      StackBegin{a, b},
      StackEnd{a},
      ModuleLoad{text, text + "id", a, b, a ^ b},
      ModuleUnload{a},
      Gap{a},
      Sample{std::vector<uint64_t>(b % 4, a), a, b}};
  RC_ASSERT(events.size() == std::variant_size_v<Event>);
  return events[pick(0, std::variant_size_v<Event> - 1)];
}

TEST(NativeTrace, ReadsBackWhatWasWritten) {
  EXPECT_TRUE(rc::check([](const std::vector<uint64_t>& numbers, const std::string& text) {
    TestTrace trace;
    uint64_t previous = 0;
    for (const uint64_t number : numbers) {
      const uint32_t step = pick(0, 3);
      if (step == 0) trace.add(event_from(number, previous, text));
      // Both strides, which the codec foresees, and jumps of every size.
      previous = step == 1 ? number >> pick(0, 63) : previous + 8;
      if (step != 0) trace.load(pick(0, 4), previous);
    }
    const TraceEnd end{pick(0, 1) == 1,
                       {static_cast<int>(pick(0, 255)), static_cast<int>(pick(0, 64))},
                       std::vector(pick(0, 2), text)};
    const ReadBack read = read_trace_bytes(trace.bytes(end));
    RC_ASSERT(bool{read.trace.steps() == trace.steps()});
    RC_ASSERT(bool{read.end == end});
  }));
}

TEST(NativeTrace, ReadsBackManyChunksAndSites) {
  constexpr uint32_t kSites = 70'000;
  TestTrace trace;
  for (uint64_t pc = 0; pc < kSites; ++pc) trace.add(AccessPoint{pc, 8});
  std::mt19937_64 random(1);
  std::vector<Access> accesses;
  while (accesses.size() < 300'000) {
    const auto site = static_cast<uint32_t>(random() % kSites);
    const uint64_t shift = random() % 64;
    accesses.push_back({site, random() >> shift});
  }
  trace.on_accesses(accesses);
  trace.free(1).load(0, UINT64_MAX);
  EXPECT_TRUE(read_trace_bytes(trace.bytes()).trace.steps() == trace.steps());
}

/// Few bytes, but two chunks before the end mark.
TestTrace trace_of_two_chunks() {
  TestTrace trace = TestTrace::of_program().walk_list(3, 2);
  for (int event = 0; event < 1 << 14; ++event) trace.thread(0);
  return trace.walk_list(2, 2);
}

TEST(NativeTrace, GivesItsWholeChunksWhenCutAtAnyByte) {
  const TestTrace trace = trace_of_two_chunks();
  const std::string bytes = trace.bytes();
  std::vector<size_t> sizes;
  for (size_t size = 0; size < bytes.size(); ++size) {
    SCOPED_TRACE(size);
    const std::string cut = bytes.substr(0, size);
    if (size < kFileHeaderBytes) {
      EXPECT_THAT([&] { read_trace_bytes(cut); },
                  FailsWith("a.trace", size == 0 ? "empty" : "cut short"));
      continue;
    }
    const ReadBack read = read_trace_bytes(cut);
    ASSERT_TRUE(read.end.truncated);
    ASSERT_THAT(read.end.warnings,
                testing::ElementsAre(testing::ContainsRegex("a.trace: chunk .*byte .*cut short")));
    const auto& steps = read.trace.steps();
    if (!sizes.empty() && sizes.back() == steps.size()) continue;
    sizes.push_back(steps.size());
    ASSERT_LE(steps.size(), trace.steps().size());
    EXPECT_TRUE(std::equal(steps.begin(), steps.end(), trace.steps().begin()));
  }
  EXPECT_THAT(sizes, testing::ElementsAre(0, testing::Gt(0), trace.steps().size()));
}

TEST(NativeTrace, RefusesAnAccessOfAnUndefinedPoint) {
  TestTrace trace;
  trace.on_accesses(std::vector<Access>{{7, 0}});
  EXPECT_THAT([&] { trace.bytes(); }, FailsWith("access point 7", "not defined"));
}

TEST(NativeTrace, NamesThePlaceOfAnImpossibleEvent) {
  const auto profiling = [](const Event& event) {
    return [event] { TestTrace::of_program().add(event).profile(); };
  };
  EXPECT_THAT(profiling(Allocation{TestTrace::kHeap, 8, 3}), FailsWith("chunk 1", "call stack 3"));
  EXPECT_THAT(profiling(ThreadSwitch{UINT32_MAX}), FailsWith("chunk 1", "thread"));
  EXPECT_THAT(profiling(StackBegin{UINT64_MAX, 16}), FailsWith("chunk 1", "end of memory"));
}

/// No field has its default value.
Profile profile_with_every_field() {
  return {.options = {{1, 2, true, Granularity::line}, {Engine::sequitur, 3, 4, 55.5, 6}},
          .runs = {{{"app", "", "\xff"}, {3, 9}, true, {"a warning"}, 7, {0, UINT64_MAX}}, {}},
          .catalog = {{{}, {"/bin/app", "ab12"}},
                      {{{1, 0x10}, {{"inner", "a.h", 3}, {"outer", "a.c", 4}}}, {{0, UINT64_MAX}}},
                      {{}, {RegionKind::heap, {1, 0x20}, {"make", "a.c", 9}, 10, 11}}},
          .loads = 120,
          .stores = 13,
          .references_by_pc = {132.5, 0},
          .threshold = 14,
          .signatures = {{pc_ids({1, 0}), 30.25, 2, 2, {{OriginId{1}, 30}, {OriginId{0}, 0.25}}},
                         {pc_ids({0}), 4, 1}},
          .signature_flow = {{0, 1, 15}},
          .streams = {{0, 16, {{OriginId{1}, UINT64_MAX, 17}, {}}}, {1, 4, {{}}}},
          .stream_flow = {{1, 0, 18}}};
}

auto members_of(const Profile& it) {
  const ReferenceOptions& window = it.options.references;
  return std::tie(window.skip, window.limit, window.keep_stack, window.granularity,
                  it.options.streams, it.runs, it.catalog, it.loads, it.stores, it.references_by_pc,
                  it.threshold, it.signatures, it.signature_flow, it.streams, it.stream_flow);
}

bool survives_its_file(const Profile& profile) {
  return members_of(read_profile_bytes(bytes_of_profile(profile))) == members_of(profile);
}

TEST(ProfileFile, KeepsEveryField) { EXPECT_TRUE(survives_its_file(profile_with_every_field())); }

TEST(ProfileFile, KeepsTheProfileOfAnyTrace) {
  EXPECT_TRUE(rc::check([] {
    TestTrace trace = TestTrace::of_program();
    for (const uint32_t shape : pick_many(60)) {
      trace.thread(shape % 2).walk_list(static_cast<int>(shape % 7), 3, TestTrace::kCode + shape);
    }
    RC_ASSERT(survives_its_file(trace.profile()));
  }));
}

TEST(ProfileFile, SpansSeveralChunks) {
  Profile profile = profile_with_every_field();
  std::string& word = profile.runs[0].command[0].assign(2 * kProfileFormat.limit_bytes, 'x');
  std::generate_n(word.begin(), word.size() / 100, std::mt19937(1));
  EXPECT_TRUE(survives_its_file(profile));
}

TEST(ProfileFile, IsRefusedWhenCutAtAnyByte) {
  const std::string bytes = bytes_of_profile(profile_with_every_field());
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THAT([&] { read_profile_bytes(bytes.substr(0, size)); },
                FailsWith("a.refprof", size == 0 ? "empty" : "cut short"))
        << size;
  }
}

TEST(ProfileFile, IsRefusedWhenItsPartsDisagree) {
  const std::vector<std::function<void(Profile&)>> faults{
      [](Profile& it) { it.runs.clear(); },
      [](Profile& it) { it.catalog.instructions[0].pc.module = 2; },
      [](Profile& it) { it.catalog.origins[0].pc.module = 2; },
      [](Profile& it) { it.references_by_pc.pop_back(); },
      [](Profile& it) { it.signatures[0].pcs[0] = PcId{2}; },
      [](Profile& it) { it.signatures[0].heat = std::numeric_limits<double>::quiet_NaN(); },
      [](Profile& it) { it.signatures[0].touches[0].origin = OriginId{2}; },
      [](Profile& it) { it.signature_flow[0].to = 2; },
      [](Profile& it) { it.streams[0].signature = 2; },
      [](Profile& it) { it.streams[0].objects.pop_back(); },
      [](Profile& it) { it.streams[0].objects[0].origin = OriginId{2}; },
      [](Profile& it) { it.stream_flow[0].from = 2; }};
  for (size_t fault = 0; fault < faults.size(); ++fault) {
    Profile profile = profile_with_every_field();
    faults[fault](profile);
    EXPECT_THAT([&] { survives_its_file(profile); }, FailsWith("a.refprof", "damaged")) << fault;
  }
}

/// What holds for both kinds of file.
void expect_damage_to_show(const std::string& name, const std::string& bytes,
                           const std::function<void(const std::string&)>& read) {
  for (size_t at = 0; at < bytes.size(); ++at) {
    const char* cause = at < kFileHeaderBytes ? "" : "checksum";
    for (const int bits : {0x01, 0x80}) {
      EXPECT_THAT([&] { read(flipped(bytes, at, bits)); }, FailsWith(name, cause)) << at;
    }
  }
  EXPECT_THAT([&] { read(bytes + '\n'); }, FailsWith(name, "follow the end mark"));
  EXPECT_THAT([&] { read("Some other kind of file\n"); }, FailsWith(name, "not a refprof"));
  std::string newer = bytes;
  ++newer[kMagicBytes];
  EXPECT_THAT([&] { read(newer); }, FailsWith(name, "version", "upgrade refprof"));
}

TEST(NativeTrace, ShowsAnyDamage) {
  expect_damage_to_show("a.trace", TestTrace::of_program().walk_list(3, 2).bytes(),
                        read_trace_bytes);
}

TEST(ProfileFile, ShowsAnyDamage) {
  expect_damage_to_show("a.refprof", bytes_of_profile(profile_with_every_field()),
                        read_profile_bytes);
}

TEST(ProfileFile, IsToldFromATrace) {
  EXPECT_THAT([] { read_profile_bytes(TestTrace().bytes()); },
              FailsWith("a.refprof", "is a trace", "refprof analyze"));
  EXPECT_THAT([] { read_trace_bytes(bytes_of_profile(profile_with_every_field())); },
              FailsWith("a.trace", "is a profile", "--trace"));
}

}  // namespace
}  // namespace refprof
