// `diff` on the examples, without and with their fixes.
#include <absl/strings/str_split.h>

#include "support/workspace.h"

namespace refprof {
namespace {

struct Fix {
  const char* name;
  /// The start of the name of the function whose loop gains most.
  const char* function;
  const char* program;
  /// Null if the program takes `fixed` as a last argument.
  const char* fixed_program;
  const char* arguments;
  /// The loop is gone where the fix has another function or container do its work. Null if
  /// that depends on what the compiler inlines.
  const char* status = "matched";
};

void PrintTo(const Fix& fix, std::ostream* out) { *out << fix.name; }

class Fixes : public testing::TestWithParam<Fix>, protected Workspace {
 protected:
  void record(const char* profile, const char* program, const std::string& arguments) const {
    Words words{"record", "-o", profile, "--", program};
    for (const auto word : absl::StrSplit(arguments, ' ')) words.emplace_back(word);
    output(words);
  }
};

TEST_P(Fixes, PutTheirLoopFirstAndTripTheGateWhenTakenOut) {
  const auto [name, function, program, fixed_program, arguments, status] = GetParam();
  record("slow.refprof", program, arguments);
  if (fixed_program != nullptr) {
    record("fixed.refprof", fixed_program, arguments);
  } else {
    record("fixed.refprof", program, arguments + std::string(" fixed"));
  }
  const nlohmann::json loop =
      json({"diff", "slow.refprof", "fixed.refprof", "--fail-over", "1"}).at("loops").at(0);
  // Packing shortens the function's call of memcpy most.
  const nlohmann::json& place = loop.at("called_from").is_null() ? loop : loop.at("called_from");
  EXPECT_THAT(place.at("function").get<std::string>(), testing::StartsWith(function));
  EXPECT_TRUE(status == nullptr || loop.at("status") == status) << loop.at("status");
  EXPECT_LT(loop.at("stall").at("change"), 0);
  EXPECT_EQ(run({"diff", "fixed.refprof", "slow.refprof", "--fail-over", "5"}).status.code, 1);
}

INSTANTIATE_TEST_SUITE_P(
    Examples, Fixes,
    testing::Values(
        Fix{"Interchange", "sum_columns", EXAMPLES "loops", nullptr, "columns 1000 2", "gone"},
        Fix{"Tile", "transpose", EXAMPLES "loops", nullptr, "transpose 2000 1", "gone"},
        Fix{"Block", "count_pairs", EXAMPLES "loops", nullptr, "pairs 50000 60"},
        Fix{"Prefetch", "look_up", EXAMPLES "loops", nullptr, "lookups 400000 3", "gone"},
        Fix{"Align", "add_rows", EXAMPLES "loops", nullptr, "rows 101 1000"},
        Fix{"Pack", "sum_records", EXAMPLES "structures", nullptr, "records 400000 20"},
        Fix{"Pad", "count_in_threads", EXAMPLES "structures", nullptr, "counters 200000 3"},
        Fix{"Container", "search", EXAMPLES "structures", nullptr, "search 30000 3", nullptr},
        Fix{"Pools", "exposure", EXAMPLES "book", PROGRAMS "book_STREAMPOOL", "20000 16 10"},
        Fix{"PrefetchArray", "exposure", EXAMPLES "book", PROGRAMS "book_PFARRAY", "20000 16 10"},
        Fix{"OnePool", "spread", EXAMPLES "graph", PROGRAMS "graph_POOL", "20000 20"},
        Fix{"Split", "advance", EXAMPLES "particles", PROGRAMS "particles_SPLIT", "60000 10"},
        Fix{"Reorder", "total", EXAMPLES "tree", PROGRAMS "tree_REORDER", "30000 20"}));

}  // namespace
}  // namespace refprof
