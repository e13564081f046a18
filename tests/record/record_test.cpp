// Tests the recorder on real programs.
#include "input/record/record.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <sstream>

#include "base/file.h"
#include "record/collected_trace.h"
#include "support/errors.h"
#include "support/temporary_folder.h"

namespace refprof {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

/// A finished recording, with what the program printed.
struct Recorded : CollectedTrace {
  explicit Recorded(RecordOptions options) {
    File output = File::scratch();
    options.command.descriptors[STDOUT_FILENO] = output.descriptor();
    end = record_program(options, *this);
    output.rewind();
    out = output.read_to_end();
  }

  TraceEnd end;
  std::string out;
};

/// A recording of programs/subject.cpp.
struct Scenario : Recorded {
  explicit Scenario(const std::string& name, const std::string& argument = "",
                    bool keep_stack = false, Recorder recorder = Recorder::native)
      : Recorded({.command = {{SUBJECT, name, argument}},
                  .detail = {.stack = keep_stack},
                  .recorder = recorder}) {
    std::istringstream numbers(out);
    numbers >> store_pc >> cells;
    for (uint64_t number = 0; numbers >> number;) printed.push_back(number);
    std::ranges::copy_if(references, std::back_inserter(walk),
                         [&](const RecordedAccess& it) { return it.point.pc == store_pc; });
  }

  uint64_t store_pc = 0;
  uint64_t cells = 0;
  std::vector<uint64_t> printed;
  std::vector<RecordedAccess> walk;
};

template <typename Span>
bool holds(const Span& span, uint64_t address) {
  return address - span.start < span.size_bytes;
}

std::vector<Allocation> allocations_of_size(const CollectedTrace& trace, uint64_t size_bytes) {
  std::vector<Allocation> found = trace.all<Allocation>();
  std::erase_if(found, [&](const Allocation& it) { return it.size_bytes != size_bytes; });
  return found;
}

/// One "pc kind size" for each reference in the output of Lackey, whose M is a load and a store.
std::vector<std::string> parse_lackey(const std::string& log) {
  std::vector<std::string> references;
  std::istringstream lines(log);
  uint64_t pc = 0;
  uint64_t address = 0;
  char kind = 0;
  char comma = 0;
  for (int size = 0; lines >> kind >> std::hex >> address >> comma >> std::dec >> size;) {
    if (kind == 'I') pc = address;
    if (kind == 'L' || kind == 'M') references.push_back(fmt::format("{:x} L {}", pc, size));
    if (kind == 'S' || kind == 'M') references.push_back(fmt::format("{:x} S {}", pc, size));
  }
  return references;
}

std::vector<std::string> unfiltered_references(Recorder recorder) {
  const Recorded run(
      {.command = {{INSTRUCTIONS}}, .detail = {.stack = true}, .recorder = recorder});
  EXPECT_EQ(run.events.at(0),
            Event(RunStart{{INSTRUCTIONS}, true, false, std::string(name_of(recorder))}));
  std::vector<std::string> ours;
  for (const auto& [point, address, thread] : run.references) {
    const char kind = point.kind == AccessKind::load ? 'L' : 'S';
    ours.push_back(fmt::format("{:x} {} {}", point.pc, kind, point.size_bytes));
  }
  return ours;
}

TEST(Record, UnfilteredAgreesWithLackey) {
  const CapturedRun lackey =
      run_and_capture({{"valgrind", "-q", "--tool=lackey", "--trace-mem=yes", "--basic-counts=no",
                        "--px-default=allregs-at-each-insn", INSTRUCTIONS}});
  std::vector<std::string> expected = parse_lackey(lackey.err);
  EXPECT_GT(expected.size(), 3000);
  EXPECT_EQ(unfiltered_references(Recorder::valgrind), expected);

  // Valgrind loads twice for `lock add`, and splits the last instruction, fxsave, into parts.
  const auto doubled = std::ranges::adjacent_find(expected);
  ASSERT_THAT(*doubled, testing::EndsWith(" L 8"));
  expected.erase(doubled);
  const std::string last_pc = expected.back().substr(0, expected.back().find(' '));
  std::erase_if(expected, [&](const std::string& it) { return it.starts_with(last_pc); });
  expected.push_back(last_pc + " S 512");
  EXPECT_EQ(unfiltered_references(Recorder::native), expected);
}

TEST(Record, DropsTheStackAndCoalescesStringInstructions) {
  const Recorded run({.command = {{INSTRUCTIONS}}});
  const StackBegin stack = run.all<StackBegin>().at(0);
  size_t byte_references = 0;
  for (const RecordedAccess& reference : run.references) {
    EXPECT_FALSE(holds(stack, reference.address));
    byte_references += reference.point.size_bytes == 1;
  }
  EXPECT_EQ(byte_references, 2 * 1024 / 64);
  EXPECT_THAT(run.end.warnings, ElementsAre(HasSubstr("No allocator")));
}

TEST(Record, DeliversAPatternInOrder) {
  const Scenario run("walk");
  ASSERT_THAT(run.walk, SizeIs(500'000));
  for (size_t i = 0; i < run.walk.size(); ++i) {
    const RecordedAccess expected{{run.store_pc, 4, AccessKind::store},
                                  run.cells + i * 7 % 1000 * 4};
    if (run.walk[i] != expected) FAIL() << "at step " << i;
  }
  EXPECT_EQ(run.end, TraceEnd{});
}

TEST(Record, IsRepeatable) {
  const Scenario first("allocate");
  const Scenario second("allocate");
  EXPECT_TRUE(first.references == second.references);
  EXPECT_TRUE(first.events == second.events);
  EXPECT_EQ(first.positions, second.positions);
}

TEST(Record, SeesTheAllocationsThatTheProgramCounts) {
  const Scenario run("allocate");
  const Scenario idle("nothing");
  const std::vector<Allocation> allocations = run.all<Allocation>();
  std::vector<uint64_t> seen;
  std::vector<uint64_t> starts;
  for (size_t i = idle.all<Allocation>().size(); i < allocations.size(); ++i) {
    seen.insert(seen.end(), {allocations[i].start, allocations[i].size_bytes});
    starts.push_back(allocations[i].start);
  }
  EXPECT_EQ(seen, run.printed);
  ASSERT_THAT(starts, SizeIs(16));
  starts.pop_back();  // The program leaks its last block.
  std::vector<uint64_t> freed;
  for (const Free& event : run.all<Free>()) freed.push_back(event.start);
  EXPECT_EQ(freed, starts);
}

TEST(Record, DropsExactlyWhatTheUnfilteredTraceMarks) {
  const Scenario whole("throw", "", true);
  std::vector<uint64_t> expected_pcs;
  bool inside = false;
  for (size_t i = 0, event = 0; i < whole.references.size(); ++i) {
    for (; event < whole.events.size() && whole.positions[event] == i; ++event) {
      if (const auto* call = std::get_if<AllocatorCall>(&whole.events[event]))
        inside = call->inside;
    }
    const AccessPoint& point = whole.references[i].point;
    if (!inside && !point.stack_relative) expected_pcs.push_back(point.pc);
  }
  const Scenario filtered("throw");
  std::set<uint64_t> pcs;
  for (const RecordedAccess& reference : filtered.references) pcs.insert(reference.point.pc);
  EXPECT_EQ(pcs, std::set(expected_pcs.begin(), expected_pcs.end()));
  EXPECT_THAT(filtered.walk, SizeIs(10));
  EXPECT_THAT(filtered.all<AllocatorCall>(), IsEmpty());
  EXPECT_THAT(allocations_of_size(filtered, SIZE_MAX / 2), IsEmpty());
}

TEST(Record, TellsCallersOfAWrapperApart) {
  const Scenario run("wrapper");
  const std::vector<CallStack> stacks = run.all<CallStack>();
  constexpr uint64_t kFunctionBytes = 32;
  for (const int caller : {1, 2}) {
    const std::vector<Allocation> allocations = allocations_of_size(run, 1000 + caller);
    ASSERT_THAT(allocations, SizeIs(50'000));
    const uint32_t number = allocations[0].call_stack;
    EXPECT_THAT(allocations, testing::Each(testing::Field(&Allocation::call_stack, number)));
    EXPECT_LT(stacks.at(number).calls.at(0) - run.printed.at(0), kFunctionBytes);
    EXPECT_LT(stacks.at(number).calls.at(1) - run.printed.at(caller), kFunctionBytes);
  }
}

TEST(Record, ReportsModulesBeforeTheirUse) {
  const Scenario run("plugin", PLUGIN);
  std::vector<ModuleLoad> loaded;
  const auto is_loaded = [&](uint64_t address) {
    return std::ranges::any_of(loaded, [&](const ModuleLoad& it) { return holds(it, address); });
  };
  for (const Event& event : run.events) {
    if (const auto* load = std::get_if<ModuleLoad>(&event)) {
      EXPECT_THAT(load->path, Not(HasSubstr("valgrind")));
      loaded.push_back(*load);
    } else if (const auto* unload = std::get_if<ModuleUnload>(&event)) {
      EXPECT_EQ(unload->start, loaded.back().start);
      loaded.pop_back();
    } else if (const auto* point = std::get_if<AccessPoint>(&event)) {
      ASSERT_TRUE(is_loaded(point->pc));
    } else if (const auto* stack = std::get_if<CallStack>(&event)) {
      EXPECT_TRUE(std::ranges::all_of(stack->calls, is_loaded));
    }
  }
  EXPECT_TRUE(is_loaded(run.cells));
  EXPECT_THAT(run.all<ModuleUnload>(), SizeIs(2));
  const std::vector<Allocation> in_plugin = allocations_of_size(run, 1001);
  EXPECT_NE(in_plugin.at(0).call_stack, in_plugin.at(1).call_stack);
}

TEST(Record, NumbersThreadsAndFindsTheirStacks) {
  const Scenario run("threads");
  ASSERT_THAT(run.walk, SizeIs(30));
  const std::vector<StackBegin> stacks = run.all<StackBegin>();
  ASSERT_THAT(stacks, SizeIs(4));
  for (uint32_t i = 0; i < 3; ++i) {
    EXPECT_EQ(run.walk[i * 10].thread, i + 1);
    EXPECT_TRUE(holds(stacks[i + 1], run.printed.at(i)));
    EXPECT_EQ(run.all<StackEnd>().at(i).start, stacks[i + 1].start);
  }
  EXPECT_EQ(stacks[3].start, run.printed.at(3));
  EXPECT_LE(stacks[3].size_bytes, 64 * 1024);
  EXPECT_TRUE(holds(stacks[0], run.printed.at(4)));
}

TEST(Record, FollowsThreadsThatAreSwitchedInsideTheAllocator) {
  const Scenario run("busy-threads");
  EXPECT_THAT(run.walk, SizeIs(60'000));
  EXPECT_THAT(allocations_of_size(run, 1001), SizeIs(60'000));
  EXPECT_THAT(allocations_of_size(run, 1002), SizeIs(60'000));
}

TEST(Record, LeavesAForkedChildOut) {
  const Scenario run("fork");
  EXPECT_THAT(run.walk, SizeIs(20));
  EXPECT_THAT(run.printed, ElementsAre(7));
  EXPECT_THAT(run.end.warnings, ElementsAre(HasSubstr("other processes")));
}

TEST(Record, EndsAtExec) {
  const Scenario run("exec", "/bin/sh");
  EXPECT_THAT(run.walk, SizeIs(10));
  EXPECT_EQ(run.end.status.code, 5);
  EXPECT_THAT(run.end.warnings, ElementsAre(HasSubstr("replaced itself")));
  EXPECT_EQ(Scenario("exec", "/no/such/program").end, TraceEnd{});
}

TEST(Record, LosesNothingInACrash) {
  const Scenario run("fault");
  EXPECT_EQ(run.end, TraceEnd{.status = {.signal = SIGSEGV}});
  EXPECT_EQ(run.references.back().address, run.cells + 4);
}

TEST(Record, LosesNothingWhenKilled) {
  const Scenario run("killed");
  EXPECT_EQ(run.end.status.signal, SIGKILL);
  EXPECT_TRUE(run.end.truncated);
  EXPECT_THAT(run.walk, SizeIs(10));
}

TEST(Record, OutlivesInterruptAndPassesTerminationOn) {
  const Scenario run("signal-parent");
  EXPECT_EQ(run.end, TraceEnd{.status = {.signal = SIGTERM}});
  EXPECT_THAT(run.walk, SizeIs(10));
}

TEST(Record, ValgrindExplainsAnUnknownInstruction) {
  const Scenario run("avx512", "", false, Recorder::valgrind);
  EXPECT_EQ(run.end.status.signal, SIGILL);
  EXPECT_THAT(run.end.warnings, Contains(HasSubstr("-march=x86-64-v3")));
}

TEST(Record, ValgrindWarnsOfArithmeticThatItChanges) {
  for (const std::string kind : {"double", "long-double", "rounding"}) {
    const Scenario run("divide", kind, false, Recorder::valgrind);
    EXPECT_EQ(run.end.warnings.size(), kind == "double" ? 0 : 1) << kind;
    EXPECT_THAT(run.end.warnings, testing::Each(HasSubstr("results may differ")));
    const Scenario native("divide", kind);
    EXPECT_EQ(native.end, TraceEnd{});
    EXPECT_EQ(native.printed == run.printed, kind == "double") << kind;
  }
}

TEST(Record, ValgrindReadsNoLineTables) {
  const CapturedRun plain = run_and_capture({{"valgrind", "--tool=none", SUBJECT, "source-line"}});
  EXPECT_THAT(plain.out, HasSubstr("subject.cpp"));
  EXPECT_THAT(Scenario("source-line", "", false, Recorder::valgrind).out,
              Not(HasSubstr("subject.cpp")));
}

TEST(Record, LetsTheHeapGrow) { EXPECT_THAT(Scenario("brk").printed, ElementsAre(1)); }

TEST(Record, LetsTheProgramFinishWhenTheSinkIsDone) {
  struct Quitter : CollectedTrace {
    bool satisfied() const override {
      if (throws && !references.empty()) fail("sink is full");
      return !references.empty();
    }
    bool throws = false;
  };
  for (const bool throws : {false, true}) {
    Quitter sink;
    sink.throws = throws;
    File output = File::scratch();
    const RecordOptions options{
        {.arguments = {SUBJECT, "walk"}, .descriptors = {{STDOUT_FILENO, output.descriptor()}}}};
    if (throws) {
      EXPECT_THAT([&] { record_program(options, sink); }, FailsWith("sink is full"));
    } else {
      EXPECT_EQ(record_program(options, sink), TraceEnd{});
    }
    output.rewind();
    EXPECT_THAT(output.read_to_end(), testing::EndsWith("\n1\n"));
    EXPECT_LT(sink.references.size(), 100'000);
  }
}

void write_program(const std::string& path, std::string_view text, int mode = 0755) {
  write_file(path, text);
  std::filesystem::permissions(path, static_cast<std::filesystem::perms>(mode));
}

TEST(Record, LeavesTheProgramsSurroundingsUntouched) {
  const TemporaryFolder folder;
  write_program(folder / "my script", R"(#!/bin/sh
read line; read other < "other input"
echo "$line|$other|$1|$GREETING|$LD_PRELOAD|$VALGRIND_LAUNCHER"; echo oops >&2; exit 3)");
  write_file(folder / "input", "typed\n");
  write_file(folder / "other input", "filed\n");
  const File input = File::open(folder / "input");
  File errors = File::scratch();
  const Recorded run({{.arguments = {"my script", "--help me"},
                       .environment = {{"GREETING", "hello"},
                                       {"LD_PRELOAD", "libm.so.6"},
                                       {"PATH", "/no/such/folder:" + folder.path().string()}},
                       .folder = folder.path(),
                       .descriptors = {{STDIN_FILENO, input.descriptor()},
                                       {STDERR_FILENO, errors.descriptor()}}}});
  errors.rewind();
  EXPECT_EQ(run.out, "typed|filed|--help me|hello|libm.so.6|\n");
  EXPECT_EQ(errors.read_to_end(), "oops\n");
  EXPECT_EQ(run.end, TraceEnd{.status = {.code = 3}});
}

TEST(Record, SaysWhyAProgramCannotStart) {
  const TemporaryFolder folder;
  write_program(folder / "plain", "#!/bin/sh\n", 0644);
  write_program(folder / "setuid", "#!/bin/sh\n", 04755);
  write_program(folder / "orphan", "#! /no/such/shell -e\n");
  write_program(folder / "data", std::string(100, '\0'));
  const auto recording = [&](const std::string& program) {
    return [program, &folder] { Recorded({{.arguments = {program}, .folder = folder.path()}}); };
  };
  EXPECT_THAT(recording("no-such-program"), FailsWith("no-such-program", "PATH"));
  EXPECT_THAT(recording("./missing"), FailsWith("./missing", "No such file"));
  EXPECT_THAT(recording("./"), FailsWith("not a regular file"));
  EXPECT_THAT(recording("./plain"), FailsWith("./plain", "not executable"));
  EXPECT_THAT(recording("./setuid"), FailsWith("plain copy"));
  EXPECT_THAT(recording("./orphan"), FailsWith("interpreter /no/such/shell", "No such file"));
  EXPECT_THAT(recording("./data"), FailsWith("x86-64"));
}

}  // namespace
}  // namespace refprof
