// The allocations of a drmemtrace that was recorded with -record_heap.
#include "foreign/read_back.h"

#include "support/temporary_folder.h"

namespace refprof {
namespace {

TEST(Drmemtrace, TakesAllocationsFromTheOutermostCall) {
  const auto call_from = [](uint64_t pc) { return entry(14, 5, pc) + entry(1, 8, 0x7000); };
  const std::string bytes = thread_file(
      1, heap_call(2, 0x41, {24}) + heap_call(0, 0x901, {24}) + heap_result(0, 0x1000) +
             heap_result(2, 0x1000) + heap_call(4, 0x51, {3, 8}) + heap_result(4, 0x2000) +
             heap_call(1, 0x61, {0x1000}) + entry(10, 1, 0x61) +
             // This `new` throws.
             call_from(0x70) + heap_call(2, 0x75, {1 << 30}) + call_from(0x80) +
             heap_call(3, 0x85, {0x2000, 64}) + heap_result(3, 0x3000));
  const TemporaryFolder folder;
  for (const char* part : {"raw", "trace"}) std::filesystem::create_directory(folder / part);
  write_file(folder / "trace/app.trace", bytes);
  EXPECT_THAT(read_path(folder.path()).warnings(), HasSubstr("no funclist.log"));

  write_file(folder / "raw/funclist.log",
             "0,1,0x10,libc.so.6!malloc\n1,1,0x20,noret,libc.so.6!free\n2,1,0x30,libc++.so!_Znwm\n"
             "3,2,0x40,libc.so.6!__libc_realloc\n4,2,0x50,libc.so.6!calloc\n");
  for (const char* part : {"", "trace", "trace/app.trace"}) {
    const ReadTrace trace = read_path(folder / part);
    EXPECT_THAT((trace.events_of<CallStack, Allocation, Free>()),
                ElementsAre(CallStack{{0x40}}, Allocation{0x1000, 24, 0}, CallStack{{0x50}},
                            Allocation{0x2000, 24, 1}, Free{0x1000}, Free{0x2000},
                            CallStack{{0x84}}, Allocation{0x3000, 64, 2}));
    EXPECT_EQ(std::ranges::count(trace.events, Event(AllocatorCall{true})), 5);
    EXPECT_EQ(std::ranges::count(trace.events, Event(AllocatorCall{false})), 5);
  }
}

/// The functions have the ids 0, 1 and so on.
ReadTrace read_with_functions(const std::vector<std::string>& names, const std::string& bytes) {
  const TemporaryFolder folder;
  std::string list;
  for (size_t id = 0; id < names.size(); ++id)
    list += fmt::format("{},2,0x10,a!{}\n", id, names[id]);
  write_file(folder / "funclist.log", list);
  write_file(folder / "app.trace", bytes);
  return read_path(folder.path());
}

TEST(Drmemtrace, KnowsEveryFormOfNewAndDeleteThatUsesTheHeap) {
  const std::string bytes = thread_file(
      1, heap_call(0, 0x41, {24, 64}) + heap_result(0, 0x1000) + heap_call(1, 0x51, {0x1000, 24}));
  const std::vector<std::vector<std::string>> pairs{
      {"_Znwm", "_ZdlPv"},
      {"_Znam@@GLIBCXX_3.4", "_ZdaPvm"},
      {"_ZnwmRKSt9nothrow_t", "_ZdlPvRKSt9nothrow_t"},
      {"_ZnwmSt11align_val_t", "_ZdlPvmSt11align_val_t"},
      {"_ZnamSt11align_val_tRKSt9nothrow_t", "_ZdaPvSt11align_val_tRKSt9nothrow_t"},
      {"operator new", "operator delete[]"},
      {"operator new[](unsigned long, std::nothrow_t const&)",
       "operator delete(void*, unsigned long, std::align_val_t)"}};
  for (const std::vector<std::string>& names : pairs) {
    EXPECT_THAT((read_with_functions(names, bytes).events_of<Allocation, Free>()),
                ElementsAre(Allocation{0x1000, 24}, Free{0x1000}))
        << names[0];
  }
  EXPECT_THAT((read_with_functions({"aligned_alloc", "free"}, bytes).events_of<Allocation, Free>()),
              ElementsAre(Allocation{0x1000, 64}, Free{0x1000}));
}

TEST(Drmemtrace, MakesNoObjectOfPlacementNewAndFreesNoneByPlacementDelete) {
  const std::string bytes = thread_file(
      1, heap_call(0, 0x41, {64}) + heap_result(0, 0x1000) + heap_call(1, 0x51, {16, 0x1000}) +
             heap_result(1, 0x1000) + heap_call(2, 0x61, {0x1000, 0x1000}) + entry(10, 1, 0x61));
  const std::vector<std::vector<std::string>> lists{
      {"malloc", "_ZnwmPv", "_ZdlPvS_"},
      {"malloc", "_ZnamPv", "_ZdaPvS_"},
      {"malloc", "_ZnwmR5Arena", "_ZdlPvR5Arena"},
      {"malloc", "operator new(unsigned long, void*)", "operator delete(void*, void*)"},
      {"malloc", "operator new", "operator delete[](void*, void*)"}};
  for (const std::vector<std::string>& names : lists) {
    EXPECT_THAT((read_with_functions(names, bytes).events_of<Allocation, Free>()),
                ElementsAre(Allocation{0x1000, 64}))
        << names[1];
  }
}

TEST(Drmemtrace, LeavesTheAllocatorWhereTheReturnAddressIsNotSeen) {
  const auto with = [](const std::string& start, const std::string& rest_of_free) {
    const ReadTrace trace = read_with_functions(
        {"malloc", "free"}, thread_file(1, start + heap_call(1, 0x45, {0x1000}) + rest_of_free +
                                               heap_call(0, 0x51, {8}) + heap_result(0, 0x2000)));
    return trace.events_of<Allocation, Free>();
  };
  const auto has_both = ElementsAre(Free{0x1000}, Allocation{0x2000, 8});
  const std::string inner_call =
      entry(14, 0, 0x900) + entry(1, 8, 0x6000) + entry(16, 0, 0x990) + entry(0, 8, 0x6000);
  const std::string own_return = entry(16, 0, 0x910) + entry(0, 8, 0x7000);
  EXPECT_THAT(with(marker(9, 0xc0), inner_call + own_return), has_both);
  EXPECT_THAT(with(marker(9, 0xc0), inner_call), ElementsAre(Free{0x1000}));
  EXPECT_THAT(with(marker(9, 0x21c0), marker(23, 0)), has_both);
  EXPECT_THAT(with(marker(14, 0), marker(14, 1)), has_both);
}

TEST(Drmemtrace, KeepsProcessesApart) {
  const std::string life = heap_call(0, 0x41, {8}) + heap_result(0, 0x1000) + entry(10, 3, 0x41) +
                           entry(0, 4, 0x1000) + heap_call(1, 0x51, {0x1000});
  const ReadTrace trace =
      read_with_functions({"malloc", "free"}, thread_file(1, life, 1) + thread_file(2, life, 2));
  constexpr uint64_t kMoved = 0x1000000001000;
  EXPECT_THAT(
      (trace.events_of<Allocation, Free>()),
      ElementsAre(Allocation{0x1000, 8}, Free{0x1000}, Allocation{kMoved, 8}, Free{kMoved}));
  EXPECT_THAT(trace.accesses, ElementsAre(PlainAccess{0x41, false, 0x1000},
                                          PlainAccess{0x41, false, kMoved, 4, 1}));
}

}  // namespace
}  // namespace refprof
