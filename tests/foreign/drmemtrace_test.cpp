// Threads, windows, filters and the kernel in a drmemtrace.
#include <absl/strings/str_join.h>

#include "foreign/read_back.h"
#include "support/temporary_folder.h"

namespace refprof {
namespace {

std::string load_at(uint64_t time, uint64_t address) {
  return marker(2, time) + entry(10, 3, 0x40) + entry(0, 4, address);
}

TEST(Drmemtrace, MergesThreadsByTheirTimeStamps) {
  const TemporaryFolder folder;
  std::filesystem::create_directory(folder / "trace");
  write_file(folder / "trace/app.1.trace.zip",
             packed("zip", thread_file(1, load_at(20, 2) + load_at(40, 4))));
  write_file(folder / "trace/app.2.trace",
             thread_file(2, load_at(10, 1) + load_at(30, 3) + load_at(50, 5)));
  write_file(folder / "trace/cpu_schedule.bin.zip", "no trace");
  const auto load = [](uint64_t address, uint32_t thread) {
    return PlainAccess{0x40, false, address, 4, thread};
  };
  EXPECT_THAT(read_path(folder.path()).accesses,
              ElementsAre(load(1, 0), load(2, 1), load(3, 0), load(4, 1), load(5, 0)));
}

TEST(Drmemtrace, SaysWhichFoldersItReads) {
  const TemporaryFolder folder;
  EXPECT_THAT([&] { read_path(folder.path()); }, FailsWith("no *.trace files"));
  EXPECT_THAT([&] { read_path(folder.path(), TraceFormat::pin); }, FailsWith("is one file"));
  std::filesystem::create_directory(folder / "raw");
  write_file(folder / "raw/app.1.raw.lz4", "x");
  EXPECT_THAT([&] { read_path(folder.path()); }, FailsWith("still raw", "-indir"));
}

TEST(Drmemtrace, TakesPcsFromBundlesAndSkipsWhatIsNoAccess) {
  const ReadTrace trace = read_bytes(
      thread_file(1, entry(10, 2, 0x40) + entry(17, 2, 0x0503) + entry(47, 3, 9) + entry(2, 1, 9) +
                         marker(99, 9) + entry(1, 8, 0x100) + entry(29, 2, 0x60) + entry(0, 1, 7)));
  EXPECT_THAT(trace.accesses,
              ElementsAre(PlainAccess{0x45, true, 0x100, 8}, PlainAccess{0x60, false, 7, 1}));
  EXPECT_THAT(refusal_of(thread_file(1, entry(999, 0, 0))), HasSubstr("byte 36: a record has"));
}

TEST(Drmemtrace, FindsTheStackByTheStoreOfACall) {
  const std::string call = entry(15, 2, 0x40) + entry(0, 8, 0x600) + entry(1, 8, 0x70ff8);
  const ReadTrace trace = read_bytes(thread_file(1, call));
  EXPECT_THAT(trace.accesses, ElementsAre(PlainAccess{0x40, false, 0x600, 8},
                                          PlainAccess{0x40, true, 0x70ff8, 8, 0, true}));
  EXPECT_THAT(trace.events,
              testing::IsSupersetOf<Event>({StackBegin{0x70000, 4096}, StackEnd{0x70000}}));

  const ReadTrace filtered = read_bytes(thread_file(1, marker(9, 0x140) + call));
  EXPECT_THAT(filtered.events_of<StackBegin>(), testing::IsEmpty());
  EXPECT_THAT(filtered.warnings(), HasSubstr("streams will be false"));
}

/// The address of each access in hex, with * for one of the stack, and | for each gap.
std::string outline_of(const ReadTrace& trace) {
  std::vector<std::string> words;
  for (size_t at = 0; at <= trace.accesses.size(); ++at) {
    words.insert(words.end(), std::ranges::count(trace.gaps, at), "|");
    if (at == trace.accesses.size()) break;
    const PlainAccess& access = trace.accesses[at];
    words.push_back(fmt::format("{:x}{}", access.address, access.stack_relative ? "*" : ""));
  }
  return absl::StrJoin(words, " ");
}

std::string in_window(uint64_t window, uint64_t time, uint64_t address) {
  return marker(2, time) + marker(14, window) + load_at(time, address);
}

TEST(Drmemtrace, HasOneGapBetweenWindows) {
  const TemporaryFolder folder;
  write_file(folder / "1.trace", thread_file(1, in_window(0, 10, 1) + in_window(0, 30, 3) +
                                                    in_window(1, 50, 5) + in_window(2, 70, 7)));
  write_file(folder / "2.trace", thread_file(2, in_window(0, 20, 2) + in_window(1, 60, 6)));
  EXPECT_EQ(outline_of(read_path(folder.path())), "1 2 3 | 5 6 | 7");

  // Thread 2 is late and needs a gap of its own, which also parts 5 from 7 in thread 1.
  write_file(folder / "2.trace", thread_file(2, in_window(0, 55, 2) + in_window(1, 60, 6)));
  EXPECT_EQ(outline_of(read_path(folder.path())), "1 3 | 5 2 | 6 7");
}

TEST(Drmemtrace, ReadsTheFoldersOfWindowsInOrder) {
  const TemporaryFolder folder;
  const auto put = [&](const std::string& name, const std::string& bytes) {
    create_directories((folder.path() / name).parent_path());
    write_file(folder / name, bytes);
  };
  put("raw/window.0000/app.1.raw.lz4", "x");
  EXPECT_THAT([&] { read_path(folder.path()); }, FailsWith("still raw"));

  put("raw/funclist.log", "0,1,0x10,libc.so.6!malloc\n");
  put("trace/window.0000/app.1.trace.lz4", packed("lz4", thread_file(1, load_at(10, 1))));
  put("trace/window.9999/app.2.trace", packed("zlib", thread_file(2, load_at(20, 2))));
  put("trace/window.10000/app.1.trace",
      thread_file(1, heap_call(0, 0x41, {24}) + heap_result(0, 0x1000) + load_at(30, 3)));
  for (const char* part : {"", "trace", "trace/"}) {
    const ReadTrace trace = read_path(folder / part);
    ASSERT_EQ(outline_of(trace), "1 | 2 | 3");
    EXPECT_EQ(trace.accesses[1].thread, 1);
    EXPECT_EQ(trace.accesses[2].thread, 0);
    EXPECT_THAT(trace.events_of<Allocation>(), ElementsAre(Allocation{0x1000, 24}));
    EXPECT_THAT(trace.end.warnings, ElementsAre(HasSubstr("lacks symbols")));
  }
  put("raw/window.0001/app.1.raw.lz4", "x");
  EXPECT_THAT(read_path(folder.path()).warnings(),
              ContainsRegex("still raw .1 of 4.*-indir [^ ]*/raw/window.0001"));
  for (const char* part : {"", "/", "/.", "/app.1.trace"}) {
    const ReadTrace trace = read_path(folder / "trace/window.10000" + part);
    EXPECT_EQ(outline_of(trace), "3");
    EXPECT_THAT(trace.end.warnings, ElementsAre(HasSubstr("lacks symbols"))) << part;
  }
}

TEST(Drmemtrace, FormsNoStreamsInAWarmUpAndFindsTheStackAfterIt) {
  const std::string work = entry(14, 5, 0x40) + entry(1, 8, 0x7000) + load_at(1, 2);
  const std::string window = work + marker(23, 0) + work;
  const std::string start = marker(9, 0x21c0);
  const ReadTrace trace =
      read_bytes(thread_file(1, start + marker(14, 0) + window + marker(14, 1) + window));
  EXPECT_EQ(outline_of(trace), "7000 | 2 | 7000* 2 | 7000 | 2 | 7000* 2");
  EXPECT_THAT(trace.end.warnings, ElementsAre(ContainsRegex("warm-up.*.4."), HasSubstr("lacks")));

  // A file of one core has one end of the warm-up for all its threads.
  const std::string of_core = marker(9, 0x121c0);
  EXPECT_EQ(
      outline_of(read_bytes(thread_file(1, of_core + window) + thread_file(2, of_core + work))),
      "7000 | 2 | 7000* 2 7000* 2");
  EXPECT_EQ(outline_of(read_bytes(thread_file(1, start + window) + thread_file(2, start + work))),
            "7000 | 2 | 7000* 2 7000 | 2 |");
}

TEST(Drmemtrace, LosesNothingToAnInstructionFilter) {
  // The tracer gives the PC of each access in a record of size 0.
  const std::string start = marker(9, 0xc0) + entry(14, 0, 0x40) + entry(1, 8, 0x7000);
  const ReadTrace trace = read_bytes(thread_file(1, start + entry(10, 0, 0x90) + entry(1, 8, 2)));
  EXPECT_THAT(trace.accesses, ElementsAre(PlainAccess{0x40, true, 0x7000, 8, 0, true},
                                          PlainAccess{0x90, true, 2, 8}));
  EXPECT_THAT(trace.end.warnings, ElementsAre(HasSubstr("the stack is taken to be")));

  // DynamoRIO's record_filter leaves no such records.
  std::string stores;
  for (int count = 0; count < 1000; ++count) stores += entry(1, 8, 0x900000);
  const ReadTrace without_pcs = read_bytes(thread_file(1, start + stores));
  EXPECT_EQ(std::ranges::count(without_pcs.accesses, true, &PlainAccess::stack_relative), 1);
  EXPECT_THAT(without_pcs.warnings(), HasSubstr("PC of an earlier instruction"));
}

TEST(Drmemtrace, LeavesOutTheKernel) {
  const std::string kernel = entry(14, 5, 0xffffffff81000000) + entry(1, 8, 0xffffc90000001000);
  const std::string system_call =
      marker(27, 0) + kernel + marker(43, 0) + kernel + marker(44, 0) + kernel + marker(28, 0);
  const std::string other_thread = entry(22, 4, 2) + load_at(1, 3) + entry(22, 4, 1);
  const ReadTrace trace = read_bytes(
      thread_file(1, marker(44, 0) + load_at(1, 1) + system_call + load_at(1, 2) + marker(34, 0) +
                         other_thread + kernel + marker(35, 0) + load_at(1, 4)));
  EXPECT_EQ(outline_of(trace), "1 2 3 4");
  EXPECT_THAT(trace.events_of<StackBegin>(), testing::IsEmpty());
  EXPECT_THAT(trace.warnings(), HasSubstr("left out the kernel's accesses (4)"));
}

}  // namespace
}  // namespace refprof
