// Sketches in each language. Those of loops are pasted into their programs, which must then give
// the same result and lose the finding.

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "advice/findings.h"
#include "features/advise/source_syntax.h"
#include "support/workspace.h"

namespace refprof {
namespace {

/// A program with a nest of loops around one statement, which stands at @.
struct NestProgram {
  std::string file;
  std::string compiler;
  std::string frame;
  std::string nest;
  std::string statement;
  std::string kind;
};

void PrintTo(const NestProgram& program, std::ostream* out) { *out << program.compiler; }

class Sketches : public testing::Test, protected Workspace {
 protected:
  nlohmann::json advise_on(const std::string& file, const std::string& compiler,
                           const std::string& source) const {
    write(file, source);
    const CapturedRun built =
        run_and_capture({{"sh", "-c", compiler + " -g -o app " + path(file)}, {}, path("")});
    EXPECT_TRUE(built.status.succeeded()) << built.err << source;
    return json({"advise", "--cache", "8k,8,64+32k,8,64+128k,8,64", "--", "./app"});
  }
};

class PastedSketches : public Sketches, public testing::WithParamInterface<NestProgram> {};

TEST_P(PastedSketches, KeepTheResultAndEndTheFinding) {
  const NestProgram& program = GetParam();
  const auto findings_with = [&](const std::string& nest) {
    return advise_on(program.file, program.compiler,
                     absl::StrReplaceAll(program.frame, {{"@", nest}}))
        .at("findings");
  };
  const nlohmann::json finding =
      findings_with(absl::StrReplaceAll(program.nest, {{"@", program.statement}})).at(0);
  ASSERT_EQ(finding.at("kind"), program.kind);
  const std::string result = run_and_capture({{path("app")}}).out;
  std::string pasted;
  for (const std::string& line :
       Words(absl::StrSplit(finding.at("sketch").get<std::string>(), '\n')))
    pasted += (line.find("The body") != std::string::npos ? program.statement : line) + '\n';
  for (const nlohmann::json& left : findings_with(pasted))
    EXPECT_NE(left.at("kind"), program.kind) << pasted;
  EXPECT_EQ(run_and_capture({{path("app")}}).out, result);
}

const std::string kFrameInC = R"(#include <stdio.h>
double a[500][500], b[500][500];
__attribute__((noinline)) void work(int n) {
@
}
int main(int argc, char** argv) {
  for (int at = 0; at < 250000; at += 9) b[at / 500][at % 500] = at;
  work(499 + argc);
  printf("%g %g\n", a[9][0] + a[0][9], a[498][499] + a[499][498]);
}
)";

INSTANTIATE_TEST_SUITE_P(
    Languages, PastedSketches,
    testing::Values(
        NestProgram{"a.c", "gcc -O2", kFrameInC,
                    "for (int x = 0; x < n; x++) {\nfor (int y = 0; y <= n - 1; ++y) {\n@\n}\n}",
                    "a[x][y] += b[y][x];", "tile"},
        NestProgram{"a.c", "clang -O2", kFrameInC,
                    "for (int x = 0; x < n; x++)\nfor (int y = 0; y < n; y++)\n@",
                    "a[y][x] += b[y][x];", "interchange"},
        NestProgram{"a.c", "gcc -O1", kFrameInC,
                    "for (int x = 0; x < n; x++) for (int y = x + 1; y < n; y++)\n@",
                    "a[y][x] += b[y][x] + 1;", "interchange"},
        NestProgram{"a.rs", "rustc -O", R"(#[inline(never)]
fn work(a: &mut [f64], b: &[f64], n: usize) {
@
}
fn main() {
  let n = 499 + std::env::args().len();
  let (mut a, b) = (vec![0.0; n * n], (0..n * n).map(|at| at as f64).collect::<Vec<_>>());
  work(&mut a, &b, n);
  println!("{} {}", a[9], a[n * n - 2]);
}
)",
                    "for x in 0..n {\nfor y in 0..n {\n@\n}\n}", "a[x * n + y] += b[y * n + x];",
                    "tile"},
        NestProgram{"a.f90", "gfortran -O1", R"(program nest
  real(8), allocatable :: a(:, :), b(:, :)
  n = 500 + command_argument_count()
  allocate(a(n, n), b(n, n))
  a = 1
  b = 2
@
  print *, a(9, 1), a(n, n)
end program
)",
                    "DO i = 1, n  ! rows\ndo j = 1, n\n@\nend do\nend do",
                    "a(i, j) = a(i, j) + b(i, j) * i", "interchange"}));

TEST_F(Sketches, ALoopThatClangUnrollsIsOneTraversalWithALine) {
  const nlohmann::json advice = advise_on("a.c", "clang -O2", R"(#include <stdlib.h>
struct Job { struct Job* next; char name[120]; long cost; char log[56]; };
struct Job* queues[16];
int main(void) {
  long sum = 0;
  for (int i = 0; i < 4000; i++) {
    struct Job* job = malloc(sizeof *job);
    job->cost = i, job->next = queues[i % 16], queues[i % 16] = job;
  }
  for (int round = 0; round < 8; round++)
    for (int queue = 0; queue < 16; queue++)
      for (struct Job* job = queues[queue]; job; job = job->next)
        sum += job->cost;
  return sum == 0;
}
)");
  const nlohmann::json& walk = advice.at("traversals").at(0);
  EXPECT_THAT(walk.at("line"), testing::AnyOf(12, 13));
  EXPECT_EQ(walk.at("instances"), 16);
  EXPECT_GT(walk.at("stall_share"), 0.8);
  EXPECT_THAT(
      advice.at("findings").at(0).at("sketch").get<std::string>(),
      HasAll({"obstack_alloc", "struct Cold* cold;", "struct Job* next;", "char name[120];"}));
}

TEST_F(Sketches, ASharedPointersCountsStayWhereTheyAre) {
  const nlohmann::json advice = advise_on("a.cpp", "g++ -O1", R"(#include <memory>
struct Part { char notes[200]; long mass; };
std::shared_ptr<Part> parts[4000];
int main() {
  for (auto& part : parts) part = std::make_shared<Part>();
  long sum = 0;
  for (int at = 0; at < 40000; ++at) sum += parts[at * 1237 % 4000]->mass;
  return sum;
}
)");
  const std::string sketch = advice.at("findings").at(0).at("sketch");
  EXPECT_THAT(sketch, HasAll({"std::allocate_shared<Part>", "struct Part {", "  long mass;"}));
  EXPECT_THAT(sketch, testing::Not(testing::HasSubstr("use_count")));
}

TEST_F(Sketches, AMultimapKeepsItsRepeatedKeysAndTheirConst) {
  const nlohmann::json advice = advise_on("a.cpp", "g++ -O1", R"(#include <map>
char names[4000];
int main() {
  std::multimap<const char*, int> lines;
  for (int at = 0; at < 4000; ++at) lines.emplace(names + at * 37 % 4000, at);
  int sum = 0;
  for (int at = 0; at < 16000; ++at) sum += lines.find(names + at * 1237 % 4000)->second;
  return sum == 0;
}
)");
  EXPECT_THAT(advice.at("findings").dump(), HasAll({"std::unordered_multimap<const char*, int>"}));
}

TEST_F(Sketches, EachGatheredArrayIsPrefetchedWithinTheLoopsBounds) {
  const nlohmann::json advice =
      advise_on("a.c", "gcc -O1", R"(long a[1 << 16], b[1 << 16], out[1 << 16];
int keys[1 << 16];
int main(int argc, char** argv) {
  int n = argc << 16;
  for (int k = 0; k < n; k++) keys[k] = k * (k + 1L) / 2 % n;
  for (int k = 0; k < n; k++)
    out[k] = a[keys[k]] / (b[keys[k]] + 3) * 7 / (k + 5) % (k + 9) * 11 / (k + 2) % 1000003 * 13 % 999983;
  return out[5];
}
)");
  EXPECT_THAT(advice.at("findings").dump() + advice.at("rejected").dump(),
              HasAll({"if (k + ", "prefetch(&a[keys[k + ", "prefetch(&b[keys[k + "}));
}

TEST_F(Sketches, AStencilIsNotToldToAlign) {
  const nlohmann::json advice =
      advise_on("a.c", "clang -O2", R"(_Alignas(64) double a[16][32], b[16][32];
int main(void) {
  for (int round = 0; round < 300; round++) {
    for (int i = 1; i < 15; i++)
      for (int j = 1; j < 31; j++) b[i][j] = a[i][j - 1] + a[i][j] + a[i][j + 1] + a[i - 1][j] + a[i + 1][j];
    __asm__ volatile("" : : "r"(a), "r"(b) : "memory");
  }
}
)");
  EXPECT_THAT(advice.at("findings"), testing::IsEmpty());
  EXPECT_EQ(finding_of_kind({{"findings", advice.at("rejected")}}, "align"), nullptr);
}

TEST(SourceSyntax, ReadsUsualLinesAndNoOthers) {
  using enum SourceLanguage;
  const CountedLoop loop = counted_loop_in("for (size_t k = f(a, b); k <= v[n]; ++k)", cpp).value();
  EXPECT_EQ(std::tie(loop.type, loop.variable, loop.first, loop.bound, loop.includes_bound),
            std::tuple("size_t ", "k", "f(a, b)", "v[n]", true));
  for (const char* header : {"for (i = n; i > 0; i--)", "for (i = 0; i < n; i += 2)",
                             "for (auto x : xs)", "for (", "", "while (a < b)"})
    EXPECT_FALSE(counted_loop_in(header, c)) << header;
  EXPECT_EQ(loop_headers_in("format(x);", c), Words());
  EXPECT_EQ(loop_headers_in("double precision x", fortran), Words());
  EXPECT_EQ(loop_headers_in("rows: do 10, i = 1, n ! all", fortran), Words{"do i = 1, n"});
  EXPECT_EQ(loop_headers_in("for (;;) { while (f(x)) g();", c),
            (Words{"for (;;)", "while (f(x))"}));
  EXPECT_EQ(subscripts_in("out[i] = g->rank[edges[k].to];", c).at(1).array, "g->rank");
  EXPECT_EQ(subscripts_in("s = s + sqrt(t(k(i)))", fortran).at(0).index, "k(i)");
  EXPECT_EQ(with_value("p->i + i & mini", "i", "i + 8"), "p->i + (i + 8) & mini");
  EXPECT_EQ(range_in("for key in &keys", rust), "keys");
}

}  // namespace
}  // namespace refprof
