// The types of Rust, Fortran and Go programs.
#include <absl/strings/match.h>

#include "types/typed_program.h"

namespace refprof {
namespace {

class RustBuild : public TypedProgram, public testing::WithParamInterface<std::string> {};

TEST_P(RustBuild, FindsWhatTheStandardLibraryAllocates) {
  shell(fmt::format(R"(gcc -c "$HERE/oracle.c"
                       {} -g -A warnings --edition 2021 -C relocation-model=static \
                         -C link-arg=oracle.o -C link-arg=-lc "$HERE/owners.rs" -o program)",
                    GetParam()));
  record_and_check();
  EXPECT_EQ(finder_->named("Parcel").fields.size(), 14);
  const auto is_refused_as_table = [&](const auto& chain) {
    return absl::StrContains(finder_->of_heap(chain.second).basis, "tables of a HashMap");
  };
  EXPECT_EQ(std::ranges::count_if(run_->chains, is_refused_as_table), 1);

  const TypeLayout vector = finder_->named("Vec<u16>");
  ASSERT_FALSE(vector.fields.empty());
  for (const Field& field : vector.fields) EXPECT_FALSE(vector.can_move(field)) << field.name;
}

// The first in PATH may be newer than Debian's.
INSTANTIATE_TEST_SUITE_P(Types, RustBuild,
                         testing::Values("/usr/bin/rustc -O", "/usr/bin/rustc", "rustc -O",
                                         "rustc"));

class FortranBuild : public TypedProgram, public testing::WithParamInterface<std::string> {};

TEST_P(FortranBuild, FindsDerivedTypesAndArrays) {
  build("gfortran -ffree-line-length-none " + GetParam(), R"("$HERE/derived.F90")");
  record_and_check();
  EXPECT_EQ(finder_->named("Depot::POINT").name, "point");
}

INSTANTIATE_TEST_SUITE_P(Types, FortranBuild, testing::Values("-O2 -g", "-O0 -g", "-O2 -gdwarf-2"));

// The units into which dwz moves types do not name their language.
TEST_F(TypedProgram, CountsFortranArraysFromOneAfterDwz) {
  build("gfortran -ffree-line-length-none -g", R"("$HERE/derived.F90")");
  shell("cp program twin; dwz -m common.debug program twin");
  record_and_check();
}

TEST_F(TypedProgram, IsUnsureOfFortranDescriptorsThatStrictDwarf2Hides) {
  build("gfortran -ffree-line-length-none -gdwarf-2 -gstrict-dwarf", R"("$HERE/derived.F90")");
  record();
  EXPECT_THAT(doubts_after("", "depot::one_object"),
              testing::Contains(HasSubstr(
                  "parcel has a member `samples` whose bounds are not in the debug info")));
}

TEST_F(TypedProgram, FindsTheGlobalsOfGo) {
  shell(R"(GOCACHE="$PWD/cache" GOPATH="$PWD/go" go build -o program "$HERE/globals.go")");
  record_and_check(5);
}

}  // namespace
}  // namespace refprof
