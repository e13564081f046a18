// From a trace's accesses to references: filters, the window, and the names of PCs and objects.
#include <fmt/core.h>

#include <array>
#include <map>
#include <random>
#include <set>

#include "analysis/resolved.h"
#include "base/lists.h"
#include "support/errors.h"
#include "support/properties.h"

namespace refprof {
namespace {

struct NamedReference {
  /// Thread, PC, kind, size and address.
  std::string access;
  std::string object;
};

std::string access_text(uint32_t thread, const std::string& module, uint64_t offset, bool is_store,
                        uint32_t size_bytes, uint64_t address) {
  return fmt::format("thread {} {}+{:#x} {}{} {:#x}", thread, module, offset, is_store ? 'W' : 'R',
                     size_bytes, address);
}

/// Writes a trace and, by searching plain lists, the references that it should give.
class ModelRun {
 public:
  explicit ModelRun(const ReferenceOptions& options) : options_(options) {}

  /// The number's digits choose the step.
  void step(uint32_t number) {
    const auto digit = [&](uint32_t base) { return std::exchange(number, number / base) % base; };
    const uint32_t kind = digit(16);
    // Blocks lie across a page boundary, low, high, and at the limit of the direct table.
    const std::array<uint64_t, 3> boundaries{TestTrace::kHeap, 0x7f0000000000,
                                             ShadowMap::kNearLimit};
    const uint64_t arena = boundaries[digit(3)] - 256;
    const uint64_t slot = arena + 128 * digit(4);
    if (kind < 3) return toggle_block(slot, digit(128) + 1);
    if (kind == 3) return toggle_plugin(digit(2), digit(2) == 0 ? "first.so" : "second.so");
    if (kind == 4) return switch_thread(digit(3));
    if (kind == 5) return call_allocator(digit(4) == 0);
    const std::array data{slot,        slot,       slot, TestTrace::kStack, TestTrace::kGlobals,
                          kPlugins[0], kPlugins[1]};
    const std::array code{TestTrace::kCode, kPlugins[0], kPlugins[1]};
    const uint64_t address = data[digit(data.size())] + 8 * digit(12);
    access({code[digit(code.size())] + digit(2), 1U << digit(2),
            digit(2) == 0 ? AccessKind::load : AccessKind::store, kind == 6},
           address);
  }

  TestTrace trace = TestTrace::of_program();
  std::vector<NamedReference> expected;

 private:
  static constexpr std::array<uint64_t, 2> kPlugins{0x5000000, 0x7f1000000000};

  struct Block {
    uint64_t size_bytes;
    uint64_t counter;
  };

  void toggle_block(uint64_t start, uint64_t size_bytes) {
    if (blocks_.erase(start) != 0) {
      trace.free(start);
    } else {
      blocks_[start] = {size_bytes, ++allocations_};
      trace.allocate(start, size_bytes, TestTrace::kCode + size_bytes % 3);
    }
  }

  void toggle_plugin(size_t place, const std::string& name) {
    if (modules_.erase(kPlugins[place]) != 0) {
      trace.add(ModuleUnload{kPlugins[place]});
    } else {
      modules_[kPlugins[place]] = name;
      trace.module(name, kPlugins[place]);
    }
  }

  void switch_thread(uint32_t thread) { trace.thread(thread_ = thread); }

  void call_allocator(bool inside) {
    in_allocator_[thread_] = inside;
    trace.add(AllocatorCall{inside});
  }

  std::pair<std::string, uint64_t> locate(uint64_t address) const {
    for (const auto& [start, name] : modules_) {
      if (address - start < TestTrace::kAreaBytes) return {name, address - start};
    }
    return {"", address};
  }

  std::string object_at(uint64_t address) const {
    if (options_.granularity == Granularity::line) return fmt::format("line {}", address / 64);
    for (const auto& [start, block] : blocks_) {
      if (address - start < block.size_bytes) return fmt::format("block {}", block.counter);
    }
    const auto [module, offset] = locate(address);
    return fmt::format("{}+{:#x}", module, offset);
  }

  void access(const AccessPoint& site, uint64_t address) {
    trace.access(site, address);
    const bool on_stack =
        site.stack_relative || address - TestTrace::kStack < TestTrace::kAreaBytes;
    if (!options_.keep_stack && (on_stack || in_allocator_[thread_])) return;
    if (passed_++ < options_.skip || expected.size() == options_.limit) return;
    const auto [module, offset] = locate(site.pc);
    expected.push_back({access_text(thread_, module, offset, site.kind == AccessKind::store,
                                    site.size_bytes, address),
                        object_at(address)});
  }

  ReferenceOptions options_;
  std::map<uint64_t, Block> blocks_;
  std::map<uint64_t, std::string> modules_{{TestTrace::kProgram, "app"}};
  std::map<uint32_t, bool> in_allocator_;
  uint32_t thread_ = 0;
  uint64_t allocations_ = 0;
  uint64_t passed_ = 0;
};

void check_against_model(const std::vector<uint32_t>& steps, uint32_t window_scale) {
  const ReferenceOptions options{.skip = pick(0, 1) * pick(0, window_scale),
                                 .limit = pick(0, 1) == 0 ? UINT64_MAX : pick(1, window_scale),
                                 .keep_stack = pick(0, 1) == 1,
                                 .granularity = static_cast<Granularity>(pick(0, 2) / 2)};
  ModelRun model(options);
  for (const uint32_t step : steps) model.step(step);
  const Resolved resolved(model.trace, options);
  RC_ASSERT(resolved.references.size() == model.expected.size());

  std::map<std::string, ObjectId> id_of_name;
  std::map<ObjectId, std::string> name_of_id;
  for (size_t at = 0; at < model.expected.size(); ++at) {
    const Reference& reference = resolved.references[at];
    const NamedReference& expected = model.expected[at];
    const Pc pc = resolved.facts.code.pcs()[pc_of(reference.element)];
    RC_ASSERT(access_text(resolved.threads[at], resolved.facts.code.modules()[pc.module].identity,
                          pc.offset, reference.is_store, reference.size_bytes,
                          reference.address) == expected.access);
    const ObjectId id = object_of(reference.element);
    RC_ASSERT(id_of_name.try_emplace(expected.object, id).first->second == id);
    RC_ASSERT(name_of_id.try_emplace(id, expected.object).first->second == expected.object);
  }
}

TEST(Objects, AgreeWithANaiveModel) {
  EXPECT_TRUE(rc::check([] { check_against_model(pick_many(1 << 24), 30); }));
}

TEST(Objects, AgreeWithANaiveModelOverManyBatches) {
  EXPECT_TRUE(rc::check([] {
    std::mt19937 random(pick(0, 1 << 30));
    std::vector<uint32_t> steps(3000);
    // Nearly all are accesses, or else thread switches would end every batch early.
    for (uint32_t& step : steps) step = static_cast<uint32_t>(random());
    for (size_t at = 500; at < steps.size(); ++at) steps[at] |= at % 100 == 0 ? 0 : 8;
    check_against_model(steps, 1500);
  }));
}

/// Numbers the references' objects in order of appearance.
std::vector<size_t> object_numbers(const TestTrace& trace) {
  const Resolved resolved(trace);
  std::map<ObjectId, size_t> seen;
  std::vector<size_t> numbers;
  numbers.reserve(resolved.references.size());
  for (const Reference& reference : resolved.references) {
    numbers.push_back(seen.try_emplace(object_of(reference.element), seen.size()).first->second);
  }
  return numbers;
}

class HeapObjects : public testing::Test {
 protected:
  static constexpr uint64_t kAt = TestTrace::kHeap;
  static constexpr uint64_t kPc = TestTrace::kCode;
  TestTrace trace_ = TestTrace::of_program();
};

TEST_F(HeapObjects, AReusedAddressIsANewObject) {
  trace_.allocate(kAt, 16).load(kPc, kAt).load(kPc, kAt + 8).free(kAt).load(kPc, kAt);
  trace_.allocate(kAt, 16).load(kPc, kAt);
  // Its free was not seen.
  trace_.allocate(kAt, 16).load(kPc, kAt);
  EXPECT_THAT(object_numbers(trace_), testing::ElementsAre(0, 0, 1, 2, 3));
}

TEST_F(HeapObjects, AStrayFreeChangesNothing) {
  trace_.allocate(kAt, 32).load(kPc, kAt).free(kAt + 8).free(0).load(kPc, kAt + 8);
  EXPECT_THAT(object_numbers(trace_), testing::ElementsAre(0, 0));
}

TEST_F(HeapObjects, ALargeBlockIsOneObjectFromEndToEnd) {
  constexpr uint64_t kBytes = (uint64_t{3} << 30) + 24;
  trace_.allocate(kAt + 8, kBytes);
  for (const uint64_t offset : {uint64_t{8}, kBytes / 2, kBytes + 7, uint64_t{0}, kBytes + 8}) {
    trace_.load(kPc, kAt + offset, 1);
  }
  EXPECT_THAT(object_numbers(trace_), testing::ElementsAre(0, 0, 0, 1, 2));
}

TEST_F(HeapObjects, ABlockInAnArenaHidesItUntilItIsFreed) {
  trace_.allocate(kAt, 4096).load(kPc, kAt + 64).allocate(kAt + 64, 16).load(kPc, kAt + 64);
  trace_.load(kPc, kAt + 80).free(kAt + 64).load(kPc, kAt + 64);
  EXPECT_THAT(object_numbers(trace_), testing::ElementsAre(0, 1, 0, 0));
}

TEST_F(HeapObjects, AStackInABlockIsLeftOutWhileItLasts) {
  trace_.allocate(kAt, 8192).add(StackBegin{kAt + 4096, 4096}).load(kPc, kAt).load(kPc, kAt + 5000);
  trace_.add(StackEnd{kAt + 4096}).load(kPc, kAt + 5000);
  EXPECT_THAT(object_numbers(trace_), testing::ElementsAre(0, 0));
}

TEST_F(HeapObjects, OnlyAllocationsInTheWindowAreCounted) {
  for (uint64_t block = 0; block < 10; ++block) {
    trace_.load(kPc, kAt).allocate(kAt + 16 * block, 16).load(kPc, kAt);
  }
  const Profile profile = trace_.profile({.references = {.skip = 4, .limit = 6}});
  EXPECT_EQ(profile.references(), 6);
  EXPECT_EQ(profile.allocations(), 3);
}

TEST(Objects, InNoRegionHaveTheSameIdsWhereverTheirMappingLies) {
  const auto elements_at = [](uint64_t start) {
    TestTrace trace = TestTrace::of_program();
    std::mt19937 random(1);
    for (int step = 0; step < 5000; ++step) {
      trace.load(TestTrace::kCode, start + random() % (100 << 20));
    }
    return mapped(Resolved(trace).references, &Reference::element);
  };
  EXPECT_EQ(elements_at(0x7f1234567000), elements_at(0xc000000000));
  EXPECT_EQ(elements_at(0x7f1234567000), elements_at(uint64_t{1} << 50));
}

TEST(AddressSpace, RefusesScatteredBlocksThatWouldFillMemory) {
  const auto adding = [](uint64_t count, int spacing_bits, uint64_t size_bytes) {
    return [=] {
      AddressSpace space;
      for (uint64_t at = 1; at <= count; ++at) {
        space.add(RegionKind::heap, (at << spacing_bits) + 16, size_bytes, at);
      }
    };
  };
  EXPECT_THAT(adding(10000, 25, 8), FailsWith("16 MiB or more apart"));
  EXPECT_NO_THROW(adding(10000, 25, 20 << 20)());
  EXPECT_NO_THROW(adding(100'000, 12, 8)());
}

TEST(KeepStack, WarnsOfATraceThatWasFilteredAtItsSource) {
  const AnalysisOptions keep{.references = {.keep_stack = true}};
  EXPECT_THAT(TestTrace().add(RunStart{{"app"}, false}).profile(keep).runs[0].warnings,
              testing::ElementsAre(testing::HasSubstr("--keep-stack")));
  EXPECT_THAT(TestTrace::of_program().profile(keep).runs[0].warnings, testing::IsEmpty());
}

}  // namespace
}  // namespace refprof
