// The types of C and C++ programs.
#include "types/typed_program.h"

namespace refprof {
namespace {

class EachBuild : public TypedProgram, public testing::WithParamInterface<std::string> {};

TEST_P(EachBuild, FindsTheTypesOfC) {
  build_c(GetParam());
  record_and_check();
  EXPECT_EQ(finder_->named("struct  Hidden").fields.size(), 3);
  EXPECT_EQ(finder_->named("Point").size_bytes, 3 * sizeof(float));
  EXPECT_THAT(look_up("Twin"), FailsWith("(4 bytes)", "(8 bytes)"));
  EXPECT_THAT(look_up("Plum"), FailsWith("no type 'Plum'"));
}

TEST_P(EachBuild, FindsTheTypesOfCpp) {
  build_cpp(GetParam());
  record_and_check();
  const TypeLayout stock = finder_->named("Stock");
  EXPECT_EQ(finder_->named("Shelf< std::pair<unsigned long,const char *>,2 >"), stock);
  EXPECT_EQ(finder_->named("class shop :: Offer").name, "shop::Offer");
  EXPECT_EQ(finder_->named("Address").name, "shop::Customer::Address");
  EXPECT_EQ(finder_->named("depot::Item").size_bytes, 3);
  EXPECT_THAT(look_up("Item"), FailsWith("depot::Item", "shop::Item"));
  EXPECT_THAT(look_up("::Offer"), FailsWith("no type"));
}

INSTANTIATE_TEST_SUITE_P(Types, EachBuild,
                         testing::Values("gcc -O2 -gdwarf-5", "gcc -O2 -gdwarf-4", "gcc -O0 -g",
                                         "clang -O2 -gdwarf-5", "clang -O2 -gdwarf-4",
                                         "clang -O0 -g", "gcc -O3 -g -fdebug-types-section"));

TEST_F(TypedProgram, ReadsSeparateDebugFilesThatDwzHasMerged) {
  build_cpp("gcc -O2 -g");
  shell(R"(objcopy --only-keep-debug program program.debug
           cp program.debug other.debug
           dwz -m common.debug program.debug other.debug
           objcopy --strip-all --add-gnu-debuglink=program.debug program)");
  record_and_check();
  EXPECT_EQ(finder_->named("Offer").name, "shop::Offer");
}

TEST_F(TypedProgram, IgnoresWhatBecomesOfAFailedAllocation) {
  build_c("gcc -Og -g");
  record_and_check();
}

// gcc merges the allocators of all types of one size here.
TEST_F(TypedProgram, IsNeverWrongWhereTheCompilerMergedFunctions) {
  may_be_unsure_ = true;
  build_cpp("gcc -O2 -g -flto");
  record_and_check();
}

TEST_F(TypedProgram, SaysThatAStrippedProgramHasNoDebugInfo) {
  build_c("gcc -O2 -s");
  record();
  ASSERT_GT(run_->chains.size(), 10);
  for (const auto& [context, evidence] : run_->chains) {
    const FoundType found = finder_->of_heap(evidence);
    EXPECT_FALSE(found.layout);
    EXPECT_EQ(found.basis, "there is no debug info for program");
  }
  EXPECT_FALSE(finder_->of_global({program_module(), 0x404040}).layout);
  EXPECT_THAT(look_up("Rich"), FailsWith("build it with -g"));
}

TEST_F(TypedProgram, RejectsATypeThatTheRunContradicts) {
  build_c("gcc -O2 -g");
  record();
  const auto rich = std::ranges::find_if(run_->chains, [&](const auto& chain) {
    return run_->user_frame(chain.second).function == "make_rich";
  });
  const auto basis_with = [&](OffsetUse use) {
    HeapEvidence evidence = rich->second;
    use.pc = evidence.calls.front();
    evidence.uses.push_back(use);
    return finder_->of_heap(evidence).basis;
  };
  const auto mismatch = HasSubstr("Rich does not match the accesses");
  // `kind` is a char at 0, and `links.next` a pointer at 8.
  EXPECT_THAT(basis_with({{}, 100, 8, 8, 8, 0, 100}), testing::StartsWith("from "));
  EXPECT_THAT(basis_with({{}, 100, 16, 4, 4}), testing::StartsWith("from "));
  EXPECT_THAT(basis_with({{}, 100, 4, 4, 4}), mismatch);
  EXPECT_THAT(basis_with({{}, 100, 4, 12, 12}), mismatch);
  EXPECT_THAT(basis_with({{}, 100, 8, 0, 0, 0, 100}), mismatch);

  HeapEvidence larger = rich->second;
  larger.least_bytes = larger.most_bytes = larger.size_step = larger.most_bytes + 8;
  EXPECT_FALSE(finder_->of_heap(larger).layout);
}

TEST_F(TypedProgram, FindsTheOrdersOfTheBookAlsoInPools) {
  for (const char* compiler : {"g++", "clang++", "g++ -DSTREAMPOOL"}) {
    build(fmt::format("{} -std=c++17 -O2 -g", compiler), R"("$ROOT/examples/book/book.cpp")");
    record({"2000", "4", "1"});
    std::vector<std::string> names;
    for (const auto& [context, evidence] : run_->chains) {
      const FoundType found = finder_->of_heap(evidence);
      if (found.layout && run_->user_frame(evidence).function == "add_order") {
        names.push_back(found.layout->name);
      }
    }
    // clang leaves std::string to the library's debug info.
    std::erase(names, "std::string");
    std::erase(names, "char");
    EXPECT_THAT(names, testing::UnorderedElementsAre("Order", "Order*")) << compiler;
  }
}

}  // namespace
}  // namespace refprof
