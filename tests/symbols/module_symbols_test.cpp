// Compares the names and lines that are found with those that programs print of themselves.
#include "program/symbols/module_symbols.h"

#include <absl/strings/str_split.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>
#include <sstream>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "program/symbols/elf_file.h"
#include "support/temporary_folder.h"

namespace refprof {

void PrintTo(const Frame& frame, std::ostream* out) {
  *out << frame.function << " at " << frame.file << ":" << frame.line;
}

namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::Gt;
using testing::IsEmpty;
using testing::MatchesRegex;

const std::string kProgramFolder = REFPROF_SOURCE_DIR "/tests/symbols/programs";

auto Named(const std::string& function) { return testing::Field(&Frame::function, function); }

ModuleSymbols symbols_of(const std::string& path) {
  return {path, read_elf_image(path).value().identity};
}

InlineChain chain_at(ModuleSymbols symbols, uint64_t offset) {
  return symbols.locate({&offset, 1}).at(0);
}

/// Builds a program that prints its own addresses and lines, which are the oracle.
class ProbedProgram : public testing::Test {
 protected:
  struct Probe {
    uint64_t offset = 0;
    uint32_t line = 0;
  };

  /// Runs in the temporary folder.
  std::string run(const std::vector<std::string>& arguments, std::string_view input = {}) {
    const CapturedRun result =
        run_and_capture({.arguments = arguments, .folder = folder_.path()}, input);
    if (!result.status.succeeded()) fail("{}: {}", shell_quote(arguments), result.err);
    return result.out;
  }

  void build(const std::string& compiler_and_flags, const std::string& source = "nested.c") {
    std::vector<std::string> arguments = absl::StrSplit(compiler_and_flags, ' ');
    source_ = std::filesystem::canonical(kProgramFolder + "/" + source);
    const std::string relative_source = std::filesystem::relative(source_, folder_.path());
    arguments.insert(arguments.end(), {"-O2", "-no-pie", relative_source, "-o", program_});
    run(arguments);
    std::istringstream lines(run({program_}));
    for (std::string label; lines >> label;) lines >> probes_[label].offset >> probes_[label].line;
  }

  void move_debug_info_to(const std::string& debug_file, const std::string& compression = "zlib") {
    run({"objcopy", "--only-keep-debug", "--compress-debug-sections=" + compression, program_,
         debug_file});
    run({"objcopy", "--strip-all", "--add-gnu-debuglink=" + debug_file, program_});
  }

  uint64_t offset(const std::string& label) { return probes_.at(label).offset; }
  InlineChain chain(const std::string& label) {
    return chain_at(symbols_of(program_), offset(label));
  }
  Frame frame(const std::string& function, const std::string& label) {
    return {function, source_, probes_.at(label).line};
  }
  /// What nested.c has at its innermost probe.
  InlineChain nested_chain() {
    return {frame("inner", "inner"), frame("middle", "middle"), frame("outer", "outer")};
  }
  /// All the code of `outer` and its neighbours, from the last byte to the first.
  std::vector<uint64_t> offsets_around_outer() {
    std::vector<uint64_t> offsets(1000);
    std::iota(offsets.rbegin(), offsets.rend(), offset("inner") - offsets.size() / 2);
    return offsets;
  }

  TemporaryFolder folder_;
  std::string program_ = folder_ / "program";
  std::string source_;
  std::map<std::string, Probe> probes_;
};

class EachCompiler : public ProbedProgram, public testing::WithParamInterface<std::string> {};

TEST_P(EachCompiler, ResolvesInliningColdCodeAndVariablesInC) {
  build(GetParam());
  EXPECT_EQ(chain("inner"), nested_chain());
  EXPECT_THAT(chain("outer"), ElementsAre(frame("outer", "outer")));
  EXPECT_THAT(chain("cold"), ElementsAre(frame("outer", "cold")));

  ModuleSymbols symbols = symbols_of(program_);
  const Variable table{"table", offset("table"), 800};
  EXPECT_EQ(symbols.variable_at(table.offset), table);
  EXPECT_EQ(symbols.variable_at(table.offset + 799), table);
  EXPECT_NE(symbols.variable_at(table.offset + 800), table);
  EXPECT_THAT(symbols.variable_at(offset("calls")).value().name, EndsWith("calls"));
  EXPECT_EQ(symbols.variable_at(offset("outer")), std::nullopt);
}

TEST_P(EachCompiler, GivesCppNamesTheirScopes) {
  build(GetParam(), "scopes.cpp");
  EXPECT_THAT(chain("operator"), ElementsAre(frame("shop::Shelf<int>::operator<", "operator"),
                                             Named("shop::Cart::total")));
  EXPECT_THAT(chain("hidden"),
              ElementsAre(frame("shop::Till::open", "hidden"), Named("shop::pay")));
  EXPECT_THAT(chain("lambda").at(0).function,
              MatchesRegex(R"(shop::pay::(\{lambda\}|\$_0)::operator\(\))"));
  EXPECT_EQ(symbols_of(program_).variable_at(offset("prices") + 3),
            (Variable{"shop::Cart::prices", offset("prices"), 16}));
}

INSTANTIATE_TEST_SUITE_P(Symbols, EachCompiler,
                         testing::Values("gcc -gdwarf-4", "gcc -gdwarf-5 -gz", "gcc -g -flto",
                                         "clang -gdwarf-4", "clang -gdwarf-5", "gcc -gdwarf-2",
                                         "gcc -gdwarf-4 -gsplit-dwarf",
                                         "gcc -gdwarf-5 -gsplit-dwarf",
                                         "clang -gdwarf-4 -gsplit-dwarf",
                                         "clang -gdwarf-5 -gsplit-dwarf"));

TEST_F(ProbedProgram, AgreesWithAddr2lineOnOffsetsInAnyOrder) {
  build("gcc -gdwarf-4");
  std::vector<uint64_t> offsets = offsets_around_outer();
  offsets.push_back(offset("inner"));
  const std::vector<InlineChain> chains = symbols_of(program_).locate(offsets);
  ASSERT_EQ(chains.size(), offsets.size());

  std::string input;
  std::string ours;
  for (size_t i = 0; i < offsets.size(); ++i) {
    if (chains[i].empty() || chains[i][0].line == 0 || chains[i][0].function.empty()) continue;
    input += fmt::format("{:x}\n", offsets[i]);
    for (const Frame& found : chains[i]) {
      const std::string file = std::filesystem::path(found.file).filename();
      ours += fmt::format("{}\n{}:{}\n", found.function, file, found.line);
    }
  }
  std::string theirs;
  std::istringstream lines(run({"addr2line", "-fis", "-e", program_}, input));
  for (std::string line; std::getline(lines, line);) {
    theirs += line.substr(0, line.find(" (discriminator")) + "\n";
  }
  EXPECT_THAT(ours, testing::HasSubstr("inner\n"));
  EXPECT_EQ(ours, theirs);
}

TEST_F(ProbedProgram, TakesNoLineFromCodeThatTheLinkerDiscarded) {
  std::string source = "volatile int n; int main() { return n; }\nvoid unused() {\n";
  for (int line = 0; line < 1000; ++line) source += "++n;\n";
  write_file(folder_ / "unused.c", source + "}\n");
  run({"gcc", "-g", "-pie", "-ffunction-sections", "-Wl,--gc-sections", "unused.c", "-o",
       program_});
  const std::string listing = run({"nm", "--portability", program_});
  const std::string_view prefix = "\nmain T ";
  const uint64_t start =
      std::stoul(listing.substr(listing.find(prefix) + prefix.size()), nullptr, 16);
  for (uint64_t offset = start; offset < start + 10; ++offset) {
    EXPECT_THAT(chain_at(symbols_of(program_), offset),
                ElementsAre(AllOf(Named("main"), testing::Field(&Frame::line, testing::Le(1)))));
  }
}

TEST_F(ProbedProgram, FindsFunctionsOutsideTheOneRangeOfAStrictDwarf2Unit) {
  build("gcc -gdwarf-2 -gstrict-dwarf -ffunction-sections");
  EXPECT_THAT(chain("outer"), ElementsAre(frame("outer", "outer")));
}

TEST_F(ProbedProgram, FallsBackToSymtabThenDynsym) {
  build("gcc -rdynamic");
  EXPECT_THAT(chain("inner"), ElementsAre(Frame{"outer"}));
  EXPECT_THAT(chain("cold"), ElementsAre(Frame{"outer"}));

  run({"strip", program_});
  EXPECT_THAT(chain("inner"), ElementsAre(Frame{"outer"}));
  EXPECT_THAT(chain("cold"), IsEmpty());
  EXPECT_EQ(symbols_of(program_).variable_at(offset("table")).value().name, "table");
  EXPECT_EQ(symbols_of(program_).variable_at(offset("calls")), std::nullopt);
}

TEST_F(ProbedProgram, FollowsADebugLinkOnlyToTheMatchingFile) {
  std::filesystem::create_directory(folder_ / ".debug");
  for (const std::string style : {"sha1", "none"}) {
    build("gcc -g -Wl,--build-id=" + style);
    move_debug_info_to(".debug/program");
    EXPECT_EQ(chain("inner"), nested_chain()) << style;
    EXPECT_EQ(symbols_of(program_).variable_at(offset("calls")).value().name, "calls");

    run({"gcc", "-O2", "-gdwarf-4", "-no-pie", source_, "-o", ".debug/program"});
    EXPECT_THAT(chain("inner"), IsEmpty()) << style;
  }
}

TEST_F(ProbedProgram, FollowsADebugLinkBesideDebugFrame) {
  build("gcc -g -fno-asynchronous-unwind-tables");
  run({"objcopy", "--only-keep-debug", program_, "program.debug"});
  run({"objcopy", "--strip-all", "--keep-section=.debug_frame", "--add-gnu-debuglink=program.debug",
       program_});
  ASSERT_THAT(run({"readelf", "-SW", program_}), testing::HasSubstr(".debug_frame"));
  EXPECT_EQ(chain("inner"), nested_chain());
}

TEST_F(ProbedProgram, ReadsEachCompressionInEachKindOfFile) {
  for (const std::string compression : {"zstd", "zlib-gnu"}) {
    const std::string flag = "--compress-debug-sections=" + compression;
    build("gcc -g");
    run({"objcopy", flag, program_});
    EXPECT_EQ(chain("inner"), nested_chain()) << compression;
    build("gcc -g -gsplit-dwarf");
    move_debug_info_to("program.debug", compression);
    run({"objcopy", flag, "program-nested.dwo"});
    EXPECT_EQ(chain("inner"), nested_chain()) << compression;
  }
}

TEST_F(ProbedProgram, KeepsLinesAndSymbolsWithoutTheSplitDwarfFile) {
  build("gcc -g -gsplit-dwarf");
  std::filesystem::remove(folder_ / "program-nested.dwo");
  EXPECT_THAT(chain("inner"), ElementsAre(frame("outer", "inner")));
}

TEST_F(ProbedProgram, FindsSplitDwarfThatMovedWithTheProgram) {
  build("gcc -g -gsplit-dwarf");
  std::filesystem::create_directory(folder_ / "moved");
  run({"mv", "program", "program-nested.dwo", "moved"});
  program_ = folder_ / "moved/program";
  EXPECT_EQ(chain("inner"), nested_chain());
}

TEST_F(ProbedProgram, ReadsAPackageAndSurvivesDamageToItsIndex) {
  build("gcc -gdwarf-4 -gsplit-dwarf");
  run({"sh", "-ec",
       "dwp -e program; rm *.dwo; objcopy --dump-section .debug_cu_index=index program.dwp copy"});
  EXPECT_EQ(chain("inner"), nested_chain());

  const std::string package = read_file(folder_ / "program.dwp");
  const std::string index = read_file(folder_ / "index");
  const size_t start = package.find(index);
  ASSERT_NE(start, std::string::npos);
  for (size_t at = start + 3; at < start + index.size(); at += 4) {
    std::string damaged = package;
    damaged[at] = '\x7f';
    write_file(folder_ / "program.dwp", damaged);
    EXPECT_EQ(chain("inner").at(0).line, frame("inner", "inner").line);
  }
}

TEST_F(ProbedProgram, NamesFortranVariablesAsTheSourceDoes) {
  build("gfortran -g", "blocks.f90");
  ModuleSymbols symbols = symbols_of(program_);
  EXPECT_EQ(symbols.variable_at(offset("stock") + 9),
            (Variable{"shop::stock", offset("stock"), 40}));
  EXPECT_EQ(symbols.variable_at(offset("speeds") + 9),
            (Variable{"state::speeds", offset("speeds"), 24}));
}

TEST_F(ProbedProgram, ReadsNamesFromADwzFile) {
  build("gcc -g", "scopes.cpp");
  const InlineChain with_debug_info = chain("hidden");
  ASSERT_EQ(with_debug_info.size(), 2);
  std::filesystem::copy(program_, folder_ / "twin");
  run({"dwz", "--multifile", "common", "--relative", "program", "twin"});
  EXPECT_EQ(chain("hidden"), with_debug_info);

  std::filesystem::remove(folder_ / "common");
  EXPECT_THAT(chain("hidden"), ElementsAre(Frame{"shop::pay"}));
}

TEST(SystemLibrary, HasLinesFromItsDebugPackageAndPublicNames) {
  for (const char* name : {"malloc", "free", "qsort_r"}) {
    const auto* address = static_cast<const char*>(dlsym(dlopen("libc.so.6", RTLD_NOW), name));
    Dl_info library;
    ASSERT_NE(dladdr(address, &library), 0);
    const uint64_t offset = address - static_cast<const char*>(library.dli_fbase);
    const InlineChain chain = chain_at(symbols_of(library.dli_fname), offset);
    ASSERT_THAT(chain, testing::Not(IsEmpty()));
    EXPECT_THAT(chain.back(),
                AllOf(Named(name), testing::Field(&Frame::file, MatchesRegex(R"(\w+/\w+\.c)")),
                      testing::Field(&Frame::line, Gt(0))));
  }
}

TEST_F(ProbedProgram, KnowsNothingOfAReplacedOrMissingFile) {
  for (const std::string style : {"sha1", "none"}) {
    build("gcc -g -Wl,--build-id=" + style);
    const std::string identity = read_elf_image(program_).value().identity;
    const auto expect_nothing_known = [&] {
      EXPECT_THAT(chain_at({program_, identity}, offset("inner")), IsEmpty());
      EXPECT_EQ(ModuleSymbols(program_, identity).variable_at(offset("table")), std::nullopt);
    };
    build("gcc -g3 -Wl,--build-id=" + style);
    expect_nothing_known();
    write_file(program_, "#!/bin/sh\n");
    expect_nothing_known();
    std::filesystem::remove(program_);
    expect_nothing_known();
  }
}

TEST_F(ProbedProgram, KnowsNothingOfACutOffFile) {
  build("gcc -g");
  const std::string identity = read_elf_image(program_).value().identity;
  const std::string bytes = read_file(program_);
  for (size_t size = 0; size < bytes.size(); size += 1 + size / 8) {
    write_file(program_, bytes.substr(0, size));
    EXPECT_THAT(ModuleSymbols(program_, identity).locate(offsets_around_outer()), Each(IsEmpty()))
        << size;
  }
}

TEST_F(ProbedProgram, ImageHasTheBuildIdAndSpansTheBss) {
  build("gcc -Wl,--build-id=0x00c0ffee -Wl,-Ttext-segment=0x700000");
  const ElfImage image = read_elf_image(program_).value();
  EXPECT_EQ(image.identity, "00c0ffee");
  EXPECT_EQ(image.lowest_address, 0x700000);
  EXPECT_GE(image.end_address, offset("table") + 800);
  EXPECT_LT(image.end_address, offset("table") + 4096);
  EXPECT_TRUE(image.has_interpreter);
  EXPECT_TRUE(image.is_x86_64);

  build("gcc -static");
  EXPECT_FALSE(read_elf_image(program_).value().has_interpreter);
}

TEST(ElfImage, IsNothingForWhatIsNotElf) {
  const TemporaryFolder folder;
  write_file(folder / "empty", "");
  write_file(folder / "text", std::string(200, 'x'));
  write_file(folder / "magic", "\177ELF");
  for (const char* name : {"empty", "text", "magic", "missing", "."}) {
    EXPECT_FALSE(read_elf_image(folder / name)) << name;
  }
}

}  // namespace
}  // namespace refprof
