// What may be patched, on the loops of programs/shapes.c, whose names give the answers.
#include <gmock/gmock.h>

#include "program/patch/hooks.h"

namespace refprof::patch {
namespace {

class Shapes : public testing::Test {
 protected:
  static ElfFile open() { return ElfFile::open(PREFETCH_PROGRAMS "libprefetch_shapes.so").value(); }

  /// Returns how many there are.
  template <typename Check>
  size_t for_each_shape(std::string_view prefix, Check check) {
    size_t count = 0;
    for (const ElfSymbol& symbol : file.symbols({SHT_SYMTAB})) {
      if (!symbol.name.starts_with(prefix)) continue;
      SCOPED_TRACE(symbol.name);
      check(symbol.st_value);
      ++count;
    }
    return count;
  }

  const ElfFile file = open();
  ModuleCode code{open()};
};

TEST_F(Shapes, LookAheadOnlyWhereNothingCanFault) {
  EXPECT_EQ(
      for_each_shape("safe_", [&](uint64_t pc) { EXPECT_TRUE(look_ahead_hook(code, {pc}, 8)); }),
      6U);
  EXPECT_EQ(
      for_each_shape("unsafe_", [&](uint64_t pc) { EXPECT_FALSE(look_ahead_hook(code, {pc}, 8)); }),
      8U);
}

TEST_F(Shapes, HaveNoEntryOverAPlaceThatAnythingCanReach) {
  EXPECT_EQ(for_each_shape("open_",
                           [&](uint64_t pc) {
                             EXPECT_THAT(code.replaced_by_entry(pc),
                                         testing::ElementsAre(pc, pc + 3));
                           }),
            2U);
  EXPECT_EQ(for_each_shape(
                "closed_",
                [&](uint64_t pc) { EXPECT_THAT(code.replaced_by_entry(pc), testing::IsEmpty()); }),
            6U);
}

TEST_F(Shapes, HaveDeadRegistersOnlyWhereEveryPathReplacesThem) {
  for_each_shape("open_entry", [&](uint64_t pc) {
    EXPECT_EQ(code.dead_among(pc, kCallerSaved | kFlags), bit_of(native::kRax) | kFlags);
    EXPECT_EQ(code.dead_among(pc + 6, kCallerSaved), 0U);
  });
}

}  // namespace
}  // namespace refprof::patch
