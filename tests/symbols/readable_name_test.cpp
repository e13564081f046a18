// Checks how symbols are demangled and shortened.
#include "program/symbols/readable_name.h"

#include <gtest/gtest.h>

namespace refprof {
namespace {

TEST(ReadableSymbol, DropsOnlyCompilerSuffixes) {
  EXPECT_EQ(readable_symbol("scan.isra.0.cold"), "scan");
  EXPECT_EQ(readable_symbol("_ZL4scani.part.0"), "scan");
  EXPECT_EQ(readable_symbol("main.scan"), "main.scan");
  EXPECT_EQ(readable_symbol("f"), "f");
}

TEST(ReadableSymbol, DropsCppTypesAndTags) {
  EXPECT_EQ(readable_symbol("_ZN1a3maxIiEET_S1_"), "a::max<int>");
  EXPECT_EQ(readable_symbol("_ZNK1A4nameB5cxx11Ev"), "A::name");
  EXPECT_EQ(readable_symbol("_ZN12_GLOBAL__N_14scanEv"), "scan");
  EXPECT_EQ(readable_symbol("_ZZ4scaniE5calls"), "scan::calls");
  EXPECT_EQ(readable_symbol("_ZZNK1A4scanEiENKUliE_clEi"), "A::scan::{lambda#1}::operator()");
}

TEST(ReadableSymbol, KnowsBothRustSchemes) {
  EXPECT_EQ(readable_symbol("_ZN4shop4Cart5total17h0123456789abcdefE.llvm.42"),
            "shop::Cart::total");
  EXPECT_EQ(readable_symbol("_RNvNtCs1234_4shop4cart5total"), "shop::cart::total");
}

TEST(ShortenName, ElidesOnlyLongTemplateArguments) {
  const std::string long_type(40, 'T');
  EXPECT_EQ(shorten_name("Map<int, A<" + long_type + "> >::find<int>"), "Map<...>::find<int>");
  EXPECT_EQ(shorten_name("<Vec<" + long_type + "> as Drop>::drop"), "<Vec<...> as Drop>::drop");
  for (const char* name : {"A<int>::operator<< <int>", "A::operator->", "A::operator<=>",
                           "Call<void (int)>::operator()", "<(A, B) as Hash>::hash", "A<"}) {
    EXPECT_EQ(shorten_name(name), name);
  }
}

TEST(WithoutTemplateArguments, KeepsOperatorsAndTheTypeOfARustMethod) {
  EXPECT_EQ(without_template_arguments("Map<int, A<B> >::find<int>"), "Map::find");
  for (const char* name : {"A::operator<<", "A::operator<=>", "<Cart as Drop>::drop"})
    EXPECT_EQ(without_template_arguments(name), name);
}

}  // namespace
}  // namespace refprof
