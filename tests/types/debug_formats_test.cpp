// The forms that debug info comes in, and the reasons that are given when it cannot be read.
#include "types/typed_program.h"

namespace refprof {
namespace {

using testing::ElementsAre;

/// A compiler with its flags, and what is then done to the files.
using Recipe = std::pair<std::string, std::string>;

class CFormat : public TypedProgram, public testing::WithParamInterface<Recipe> {};
class CppFormat : public CFormat {};

TEST_P(CFormat, GivesTheSameTypes) {
  build_c(GetParam().first);
  shell(GetParam().second);
  record_and_check();
  EXPECT_EQ(finder_->named("Hidden").fields.size(), 3);
}

TEST_P(CppFormat, GivesTheSameTypes) {
  build_cpp(GetParam().first);
  shell(GetParam().second);
  record_and_check();
}

constexpr const char* kPackWithLlvm = "llvm-dwp -e program -o program.dwp; rm *.dwo";
constexpr const char* kPackWithBinutils = "dwp -e program; rm *.dwo";

INSTANTIATE_TEST_SUITE_P(
    Types, CFormat,
    testing::Values(Recipe{"gcc -O2 -gdwarf-2", ""}, Recipe{"gcc -O0 -gdwarf-2", ""},
                    Recipe{"clang -O2 -gdwarf-2", ""}, Recipe{"gcc -O2 -gdwarf-3", ""},
                    Recipe{"gcc -O2 -g -gdwarf64", ""},
                    Recipe{"gcc -O2 -g", "objcopy --compress-debug-sections=zstd program"},
                    Recipe{"gcc -O2 -gdwarf-5 -gsplit-dwarf", ""},
                    Recipe{"gcc -O2 -gdwarf-4 -gsplit-dwarf", kPackWithBinutils},
                    Recipe{"clang -O2 -gdwarf-5 -gsplit-dwarf", kPackWithLlvm},
                    Recipe{"clang -O2 -gdwarf-4 -gsplit-dwarf -fsplit-dwarf-inlining", ""}));

INSTANTIATE_TEST_SUITE_P(
    Types, CppFormat,
    testing::Values(Recipe{"gcc -O2 -gdwarf-2", ""},
                    Recipe{"gcc -O2 -g -gsplit-dwarf -fdebug-types-section", ""},
                    Recipe{"clang -O2 -gdwarf-4 -gsplit-dwarf -fdebug-types-section",
                           kPackWithLlvm}));

TEST_F(TypedProgram, ReadsZstdSectionsAndNamesADamagedOne) {
  build_c("gcc -O2 -g");
  record();
  EXPECT_THAT(doubts_after("objcopy --compress-debug-sections=zstd program", "make_rich"),
              ElementsAre("none"));
  std::string bytes = read_file(folder_ / "program");
  constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
  bytes.at(bytes.rfind(kZstdMagic)) = 0;
  finder_.reset();
  write_file(folder_ / "program", bytes);
  EXPECT_THAT(doubts_after("", "make_rich"), ElementsAre(HasSubstr("cannot be decompressed")));
}

TEST_F(TypedProgram, IsUnsureOfAStructOfVariableSize) {
  write_file(folder_ / "sized.c", R"(
    int main(int count, char** arguments) {
      struct Sized { char text[count * 8]; long last; }* sized = __builtin_malloc(sizeof *sized);
      sized->last = 0;
      return sized->last;
    })");
  build("gcc -g", "sized.c");
  record();
  EXPECT_THAT(doubts_after("", "main"), ElementsAre(HasSubstr("Sized is a type whose size is")));
}

TEST_F(TypedProgram, NamesASplitDwarfFileThatIsStaleDamagedOrMissing) {
  build_c("gcc -O2 -g -gsplit-dwarf");
  record();
  const std::string file =
      "the split DWARF file " + canonical(folder_.path()).native() + "/program-records.dwo";
  const auto doubts = [&](const char* change) { return doubts_after(change, "make_rich"); };
  EXPECT_THAT(doubts(""), ElementsAre("none"));
  EXPECT_THAT(doubts("cp program-hidden.dwo program-records.dwo"),
              ElementsAre(file + " is from another build"));
  EXPECT_THAT(doubts("echo text >program-records.dwo"),
              ElementsAre(file + " cannot be read as ELF"));
  EXPECT_THAT(doubts("rm program-records.dwo"), ElementsAre(file + " is missing"));
  EXPECT_THAT(look_up("Rich"), FailsWith(file + " is missing"));
  EXPECT_EQ(finder_->of_global({program_module(), 1}).basis, file + " is missing");
}

TEST_F(TypedProgram, NamesADebugFileThatIsStaleOrMissing) {
  build_c("gcc -O2 -g");
  shell(R"(objcopy --only-keep-debug program program.debug
           objcopy --strip-debug --add-gnu-debuglink=program.debug program)");
  record();
  EXPECT_THAT(doubts_after("cp oracle.o program.debug", "make_rich"),
              ElementsAre(testing::EndsWith("/program.debug is damaged or from another build")));
  EXPECT_THAT(doubts_after("rm program.debug", "make_rich"),
              ElementsAre("the debug file program.debug is missing"));
}

TEST_F(TypedProgram, NamesAProgramThatWasRebuiltOrDeleted) {
  build_c("gcc -O2 -g");
  record();
  const std::string path = run_->catalog.modules[program_module()].path;
  build_c("gcc -O0 -g");
  EXPECT_THAT(doubts_after("", "make_rich"),
              ElementsAre(path + " has been rebuilt or replaced since the recording"));
  EXPECT_THAT(look_up("Rich"), FailsWith(path + " has been rebuilt"));
  EXPECT_THAT(doubts_after("rm program", "make_rich"),
              ElementsAre(path + " has been deleted or moved since the recording"));
  EXPECT_EQ(finder_->of_global({program_module(), 1}).basis,
            path + " has been deleted or moved since the recording");
}

TEST_F(TypedProgram, IsUnsureOfAMemberWhoseOffsetIsAnUnknownExpression) {
  // In DWARF 2 each offset is an addition, which here becomes another operation of the same length.
  shell(R"(gcc -O2 -gdwarf-2 -w -S -dA "$HERE/records.c"
           sed -i '/DW_AT_data_member_location$/{n;s/0x23/0x10/}' records.s)");
  build("gcc", R"(records.s "$HERE/hidden.c")");
  record();
  EXPECT_THAT(doubts_after("", "make_rich"),
              ElementsAre(HasSubstr("Rich has a member `kind` whose offset is in a form")));
  EXPECT_THAT(look_up("Rich"), FailsWith("`kind` whose offset"));
}

}  // namespace
}  // namespace refprof
