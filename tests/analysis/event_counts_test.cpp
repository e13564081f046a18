// Plain frequency profiles: reading and writing CSV, and storing the events.
#include "analysis/profile/event_counts.h"

#include <map>

#include "analysis/profile/merge.h"
#include "analysis/profile/profile_file.h"
#include "support/errors.h"
#include "support/properties.h"

namespace refprof {
namespace {

using CountOfEvent = std::map<std::string, double>;

CountOfEvent counts_in(std::string_view text) {
  const Profile profile = parse_event_counts(text, "a.csv");
  CountOfEvent counts;
  for (const Signature& event : profile.signatures) {
    counts[profile.catalog.event_of(event.pcs)] = event.heat;
  }
  return counts;
}

TEST(EventCounts, ReadAsPeopleSaveThem) {
  for (const char* text : {
           "event,count\na,1500\nb c,2.5\n",
           "\xef\xbb\xbf"
           "Event,COUNT\r\na,1500\r\n\r\nb c,2.5",
           "event,count\ra,1500\rb c,2.5\r",
           "sep=;\nevent;count\na;1 500\nb c;2,5\n;\n",
           "Export, 2026-01-05\n\n count \t event \n1.5e3\t\"a\"\n2.5\t b c \n",
           "a,1000\nb c,2.5\na,500\nnone,0\n",
           "name;weight\na;1.500,0\nb c;2,5\n",
           "id,event,count,note\n1,a,\"1,500.00\",\"two\nlines\"\n# later\n2,b c,2.5\n",
       }) {
    EXPECT_EQ(counts_in(text), (CountOfEvent{{"a", 1500}, {"b c", 2.5}})) << text;
  }
}

TEST(EventCounts, AreMergedByNameAndSurviveStoring) {
  const std::vector<NamedProfile> inputs{{"a", parse_event_counts("x,1\ny,2", "a")},
                                         {"b", parse_event_counts("z,4\nx,8", "b")}};
  const Profile merged = merge(inputs, {.scaled = false});
  File file = File::scratch();
  write_profile(merged, file);
  file.rewind();
  const Profile stored = read_profile(file);
  EXPECT_EQ(stored.catalog, merged.catalog);
  EXPECT_EQ(event_counts_as_csv(stored), "event,count\nx,9\nz,4\ny,2\n");
  EXPECT_EQ(stored.catalog.exported_modules().back(), (Module{"z", "event:z"}));
}

TEST(EventCounts, NameTheLineAndTheCause) {
  const std::map<std::string, std::string> causes{
      {"b,many", "not a number"},    {"b,-1", "not a number"},      {"b,\"1,500\"", "ambiguous"},
      {"b,1,500", "3 cells"},        {"b", "an event and a count"}, {",4", "no name"},
      {"Total,7", "sum of the rows"}};
  for (const auto& [row, cause] : causes) {
    const std::string text = "event,count\r\n\r\na,7\r\n" + row;
    EXPECT_THAT([&] { counts_in(text); }, FailsWith("a.csv: line 4", cause));
  }
  EXPECT_THAT([] { counts_in("a,1\n\"b,2\nc,3\n"); }, FailsWith("after line 1", "quote"));
  EXPECT_THAT([] { counts_in("event,count\n"); }, FailsWith("no event"));
  EXPECT_THAT([] { counts_in("Dear all\n"); }, FailsWith("neither"));
}

TEST(EventCounts, AnyNameSurvivesWritingAndStaysText) {
  EXPECT_TRUE(rc::check([] {
    constexpr std::string_view kCharacters = "a,;\"'=+-@#\n|";
    std::string name;
    for (const uint32_t index : pick_many(kCharacters.size())) name += kCharacters[index];
    name = name.substr(std::min(name.find_first_not_of('\n'), name.size())) + "z";
    Profile profile = parse_event_counts("x,3", "a.csv");
    profile.catalog.events.front() = name;
    RC_ASSERT(counts_in(event_counts_as_csv(profile)) == (CountOfEvent{{name, 3}}));
  }));
  EXPECT_EQ(event_counts_as_csv(parse_event_counts("=1+1,3", "a.csv")), "event,count\n'=1+1,3\n");
}

}  // namespace
}  // namespace refprof
