// Runs the built refprof in a temporary folder.
#include "support/workspace.h"

#include <algorithm>

#include "base/error.h"

namespace refprof {

Command Workspace::command(const Words& words) const {
  Command command{.arguments = {REFPROF_PROGRAM}, .folder = folder_.path()};
  command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  return command;
}

CapturedRun Workspace::run(const Words& words, std::string_view input) const {
  return run_and_capture(command(words), input);
}

std::string Workspace::output(const Words& words) const {
  CapturedRun result = run(words);
  if (!result.status.succeeded()) {
    fail("refprof {}: {}\n{}", shell_quote(words), result.status.describe(), result.err);
  }
  return std::move(result.out);
}

nlohmann::json Workspace::json(Words words) const {
  words.insert(words.begin() + 1, {"--format", "json"});
  return nlohmann::json::parse(output(words));
}

Words Workspace::files() const {
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

void PrintTo(const CapturedRun& run, std::ostream* out) {
  *out << run.status.describe() << "\nstdout: " << run.out << "\nstderr: " << run.err;
}

testing::Matcher<const std::string&> HasAll(const Words& parts) {
  std::vector<testing::Matcher<const std::string&>> each;
  for (const std::string& part : parts) each.emplace_back(testing::HasSubstr(part));
  return testing::AllOfArray(each);
}

testing::Matcher<const CapturedRun&> IsRefusal(const Words& parts) {
  using testing::Field;
  return testing::AllOf(Field("status", &CapturedRun::status, ExitStatus{2}),
                        Field("stdout", &CapturedRun::out, ""),
                        Field("stderr", &CapturedRun::err, testing::StartsWith("refprof: error: ")),
                        Field("stderr", &CapturedRun::err, HasAll(parts)));
}

}  // namespace refprof
