// Tests the recognition and the reader of each trace format.
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "foreign/read_back.h"

namespace refprof {
namespace {

TEST(ForeignFormats, GiveTheSameEventsForTheSameAccesses) {
  const std::vector<PlainAccess> accesses = sample_accesses(9000);
  const std::vector<Event> events = read_bytes(written_in(TraceFormat::csv, accesses)).events;
  EXPECT_EQ(events.front(), Event(RunStart{.unfiltered = true}));
  for (const TraceFormat format : kForeignFormats) {
    SCOPED_TRACE(name_of(format));
    const ReadTrace trace = read_bytes(written_in(format, accesses), format);
    EXPECT_EQ(trace.accesses, accesses);
    EXPECT_EQ(trace.events, events);
    EXPECT_FALSE(trace.end.truncated);
    EXPECT_THAT(trace.end.warnings, ElementsAre(ContainsRegex("by address.*stack .* are kept")));
  }
}

TEST(ForeignFormats, AreRecognisedOnlyWhereThatIsCertain) {
  const std::vector<PlainAccess> accesses = sample_accesses(40);
  for (const TraceFormat format : kForeignFormats) {
    const std::string bytes = written_in(format, accesses);
    if (format == TraceFormat::dinero || format == TraceFormat::champsim_cloudsuite) {
      EXPECT_THAT(refusal_of(bytes), HasSubstr("--input-format"));
    } else {
      EXPECT_EQ(read_bytes(bytes).accesses, accesses) << name_of(format);
    }
    for (const TraceFormat other : kForeignFormats) {
      if (other == format) continue;
      EXPECT_THAT(refusal_of(bytes, other), testing::StartsWith("in: "))
          << name_of(format) << " as " << name_of(other);
    }
  }
}

TEST(ForeignFormats, StopWhenTheSinkIsSatisfied) {
  const std::vector<PlainAccess> accesses = sample_accesses(9000);
  for (const TraceFormat format : kForeignFormats) {
    MemoryInput input(written_in(format, accesses), "in");
    ReadTrace trace;
    trace.wanted = 10;
    EXPECT_FALSE(read_trace_file(input, format, trace).truncated);
    EXPECT_LT(trace.accesses.size(), accesses.size());
  }
}

TEST(ForeignFormats, SayWhatAnotherFileIs) {
  EXPECT_THAT(refusal_of(""), HasSubstr("empty"));
  EXPECT_THAT(refusal_of("REFPROFP\1"), HasSubstr("this is a profile"));
  EXPECT_THAT(refusal_of("REFPR"), HasSubstr("cut short in its header"));
  EXPECT_THAT(refusal_of("REFPROFT\1", TraceFormat::pin), HasSubstr("leave out --input-format"));
  EXPECT_THAT(refusal_of(std::string("\xff\xfeo\0p\0", 6)), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal_of("BZh91AY&SY"), HasSubstr("pipe"));
  const std::string sample =
      "  app 4242 17.000301:  31 cpu/mem-loads,ldlat=30/P: 7ffc1000 4011a0\n";
  for (const TraceFormat format : {TraceFormat::automatic, TraceFormat::pin}) {
    EXPECT_THAT(refusal_of(sample + sample, format), HasSubstr("not neighbouring references"));
  }
}

TEST(TextTraces, ReadAsPeopleSaveThem) {
  const std::vector<PlainAccess> accesses = sample_accesses(5);
  for (const TraceFormat format :
       {TraceFormat::lackey, TraceFormat::pin, TraceFormat::dinero, TraceFormat::csv}) {
    const std::string clean = written_in(format, accesses);
    const auto with = [&](const char* old, const char* now) {
      return absl::StrReplaceAll(clean, {{old, now}});
    };
    const std::string quoted = '"' + absl::StrReplaceAll(clean, {{",", "\",\""}, {"\n", "\"\n\""}});
    const TraceFormat asked = format == TraceFormat::dinero ? format : TraceFormat::automatic;
    for (const std::string& saved :
         {with("\n", "\r\n"), with("\n", "\r"), "\xef\xbb\xbf" + clean, with(",", ";"),
          with(",", "\t"), with(" ", "\t"), with(",", " , "), with("\n", "  \n\n,,\n"),
          quoted.substr(0, quoted.size() - 1), absl::AsciiStrToUpper(clean),
          absl::AsciiStrToLower(clean), "Trace of run 3, Tuesday\n\n" + clean,
          clean.substr(0, clean.size() - 1)}) {
      SCOPED_TRACE(saved);
      const ReadTrace trace = read_bytes(saved, asked);
      EXPECT_EQ(trace.accesses, accesses);
      EXPECT_EQ(trace.end, read_bytes(clean, asked).end);
    }
  }
}

TEST(TextTraces, NameTheLineAndTheCause) {
  const std::string rounded = "in: line 3: the address '1.4E\\+14'.*spreadsheet";
  EXPECT_THAT(refusal_of("op,addr\r\n\r\nR,1.4E+14\r\n"), ContainsRegex(rounded));
  EXPECT_THAT(refusal_of(" L 10,1\n\n L 1.4E+14,8\n"), ContainsRegex(rounded));
  EXPECT_THAT(refusal_of("0 1\r1 2\r0 1.4E+14\r", TraceFormat::dinero), ContainsRegex(rounded));
  EXPECT_THAT(refusal_of("op;addr\nR;1,4E+14\n"), HasSubstr("spreadsheet"));
  EXPECT_THAT(refusal_of("op,addr\nR,7ffe10\n"), ContainsRegex("line 2.*0x and hex"));
  EXPECT_THAT(refusal_of("op,addr\nR,0x10000000000000000\n"), HasSubstr("64 bits"));
  EXPECT_THAT(refusal_of("op,addr\nR,1,234\n"), HasSubstr("3 cells"));
  EXPECT_THAT(refusal_of("op,addr\nX,1\n"), HasSubstr("the op 'X'"));
  EXPECT_THAT(refusal_of("op,addr\nA,16\n"), HasSubstr("size is missing"));
  EXPECT_THAT(refusal_of("op,addr,Addr\nR,1,2\n"), HasSubstr("two columns"));
  EXPECT_THAT(refusal_of(" L 10,1\nhello\n"), HasSubstr("line 2: 'hello'"));
}

TEST(CsvTrace, ReadsWhatDumpWrites) {
  const ReadTrace trace = read_bytes(
      "op,addr,size,pc,thread\nA,0x1000,32,0x40,3\nA,0x2000,0,,3\nM,0x1008,8,0x44,1\n"
      "F,0x1000,32,,3\nR,4097,1,,0\n");
  EXPECT_THAT(trace.accesses, ElementsAre(PlainAccess{0x44, false, 0x1008, 8, 1},
                                          PlainAccess{0x44, true, 0x1008, 8, 1},
                                          PlainAccess{0, false, 4097, 1, 0}));
  EXPECT_THAT((trace.events_of<CallStack, Allocation, Free>()),
              ElementsAre(CallStack{{0x40}}, Allocation{0x1000, 32, 0}, CallStack{},
                          Allocation{0x2000, 0, 1}, Free{0x1000}));
}

TEST(CsvTrace, NeedsASizeInEveryAccessOrInNone) {
  for (const char* row : {"R,32,", "W,32", "M,32,\" \"", "R,32,0"}) {
    EXPECT_THAT(refusal_of(fmt::format("op,addr,size\nR,16,8\n\n{}\n", row)),
                HasSubstr("in: line 4: the size is empty or 0 in line 4, but not in line 2"));
    EXPECT_THAT(refusal_of(fmt::format("op,addr,size\n{}\nR,16,8\n", row)),
                HasSubstr("empty or 0 in line 2, but not in line 3"));
  }
  const ReadTrace trace = read_bytes("op,addr,size\nA,16,64\nR,16,\nW,17,\nF,16,\n");
  EXPECT_THAT(trace.accesses, ElementsAre(PlainAccess{0, false, 16}, PlainAccess{0, true, 17, 1}));
  EXPECT_THAT(trace.warnings(), ContainsRegex("line 3: the size is empty.*4 bytes are assumed"));
}

TEST(CsvTrace, NamesTheFirstEmptyPc) {
  EXPECT_THAT(read_bytes("op,addr,pc\nF,8,\nR,8,64\nR,8,\nR,8,\n").warnings(),
              HasSubstr("line 4: the PC is empty"));
}

TEST(CsvTrace, TakesNoErrorOfASpreadsheetForAComment) {
  for (const std::string error : {"#NUM!", "#N/A", "#DIV/0!", "#NV"}) {
    EXPECT_THAT(refusal_of(fmt::format("addr,op\n{},R\n", error)),
                HasSubstr("2: the address '" + error));
  }
  EXPECT_EQ(read_bytes("op,addr\n#R,8\n#16,R\n# A, B\n#Note, \"x\n#END\nR,8\n").accesses.size(), 1);
}

TEST(CsvTrace, RenumbersTheSystemsThreadsAndSkipsOtherColumns) {
  const ReadTrace trace =
      read_bytes("Thread,note,ADDR,Op\n88123,\"two,\nlines\",8,r\n88007,,12.0,w\n88123,,16,r\n");
  EXPECT_THAT(trace.accesses, ElementsAre(PlainAccess{0, false, 8}, PlainAccess{0, true, 12, 4, 1},
                                          PlainAccess{0, false, 16}));
  EXPECT_THAT(trace.warnings(), ContainsRegex("renumbered.*lacks PCs.*sizes"));
}

TEST(Lackey, FollowsThreadsAndSkipsTheProgramsOutput) {
  const ReadTrace trace = read_bytes(
      "==9== Lackey, an example Valgrind tool\n"
      "--9--   SCHED[1]:  acquired lock (thread_wrapper(starting new thread))\n"
      "I  40,2\n M 10,2\nI am the program\n"
      "--9--   SCHED[2]:  acquired lock (thread_wrapper(starting new thread))\n L 20,4\n"
      "--9--   SCHED[1]:  acquired lock (VG_(scheduler):timeslice)\n L 30,4\n"
      "--9--   SCHED[2]:  acquired lock (thread_wrapper(starting new thread))\n L 40,4\n==9== \n");
  EXPECT_THAT(trace.accesses,
              ElementsAre(PlainAccess{0x40, false, 0x10, 2}, PlainAccess{0x40, true, 0x10, 2},
                          PlainAccess{0x40, false, 0x20, 4, 1}, PlainAccess{0x40, false, 0x30},
                          PlainAccess{0x40, false, 0x40, 4, 2}));
  EXPECT_THAT(trace.warnings(), HasSubstr("not Lackey's (1)"));
}

TEST(Lackey, TellsProcessesApartByTheirIdsAndNotByTheTime) {
  const auto closed_by = [](const char* prefix) {
    return read_bytes(
        fmt::format("==00:00:00:00.000 9== Lackey, an example Valgrind tool\n L 10,4\n"
                    "**00:00:00:00.100 9** The program's own message\n{} Exit code: 0\n",
                    prefix));
  };
  EXPECT_THAT(closed_by("==00:00:01:02.003 9==").end.warnings, ElementsAre(HasSubstr("lacks")));
  EXPECT_THAT(closed_by("==00:00:01:02.003 10==").warnings(), HasSubstr("several processes"));
  EXPECT_TRUE(closed_by("=======").end.truncated);
}

TEST(Pinatrace, CountsTheAccessesThatHaveNoSize) {
  EXPECT_THAT(read_bytes("0x40: W 0x10 8\n0x44: R 0x20\n#eof\n").warnings(),
              HasSubstr("lacks sizes in 1 of its accesses"));
}

TEST(Pinatrace, ReadsTheDialectWithSizes) {
  EXPECT_THAT(
      read_bytes("#\n# Trace\n#\n0x0040: W 0x00ff10 16   0x1\n0x0044: R 0x20  2\n#eof\n").accesses,
      ElementsAre(PlainAccess{0x40, true, 0xff10, 16}, PlainAccess{0x44, false, 0x20, 2}));
}

TEST(Dinero, ReadsTheExtendedForm) {
  EXPECT_THAT(
      read_bytes("m 20 10 a comment\nI 400 4\nc 0 0\nv 0 0\nW 0x30 a\n3 8\n", TraceFormat::dinero)
          .accesses,
      ElementsAre(PlainAccess{0, false, 0x20, 16}, PlainAccess{0x400, true, 0x30, 10},
                  PlainAccess{0x400, false, 8}));
}

TEST(ChampSim, KnowsTheStackByRegister6AndWarnsOfCutAddresses) {
  constexpr uint64_t kPc = 0x555500001000;
  std::string push = record_in(TraceFormat::champsim, {kPc, true, 0x9ff8});
  push[11] = push[14] = 6;
  std::string call_through_memory = push;
  call_through_memory.replace(56, 8, bytes_of(uint64_t{0x100}));
  const ReadTrace trace = read_bytes(push + call_through_memory, TraceFormat::champsim);
  const PlainAccess pushed{kPc, true, 0x9ff8, 4, 0, true};
  EXPECT_THAT(trace.accesses, ElementsAre(pushed, PlainAccess{kPc, false, 0x100}, pushed));
  EXPECT_THAT(trace.events, testing::Contains(Event(StackBegin{0x9000, 4096})));
  EXPECT_THAT(trace.warnings(), ContainsRegex("32 bits.*the stack is taken"));
}

TEST(ChampSim, KeepsTheAddressSpacesOfCloudSuiteApart) {
  const auto load_in = [](char code_space, char data_space, uint64_t address) {
    std::string record = record_in(TraceFormat::champsim_cloudsuite, {0x40, false, address});
    return record.replace(88, 2, {code_space, data_space});
  };
  constexpr uint64_t kHigh = 0xffffffff7fff0000;
  const ReadTrace trace =
      read_bytes(load_in(7, 7, 0x5000) + load_in(3, 3, 0x5000) + load_in(3, 7, 0x5000) +
                     load_in(7, 7, kHigh) + load_in(3, 3, kHigh),
                 TraceFormat::champsim_cloudsuite);
  EXPECT_THAT(trace.accesses, ElementsAre(PlainAccess{0x40, false, 0x5000, 4, 0},
                                          PlainAccess{0x40, false, 0x1000000005000, 4, 1},
                                          PlainAccess{0x40, false, 0x5000, 4, 1},
                                          PlainAccess{0x40, false, kHigh, 4, 0},
                                          PlainAccess{0x40, false, 0xfffeffff7fff0000, 4, 1}));
  EXPECT_THAT(trace.warnings(), HasSubstr("2 address spaces"));
}

}  // namespace
}  // namespace refprof
