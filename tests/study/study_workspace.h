// A workspace and matchers for tests that run `refprof study`.
#pragma once

#include <absl/strings/str_split.h>

#include <chrono>
#include <map>
#include <thread>

#include "base/error.h"
#include "support/workspace.h"

namespace refprof {

/// Words that a shell, Slurm or a format string would each change.
inline const Words kAwkwardWords{"two words", "it's \"quoted\"", "$HOME `id` *;\\", "", "%A\n{}é"};
inline constexpr const char* kAwkwardWordsInToml =
    R"("two words", "it's \"quoted\"", '$HOME `id` *;\', "", "%A\n{}é")";

/// A workspace with the program `witness`, and the manifest `app.toml`.
class StudyWorkspace : public Workspace {
 public:
  StudyWorkspace() { std::filesystem::copy_file(WITNESS, path("witness")); }

  /// Writes a manifest with one program, named app, that has these keys.
  void describe(const std::string& keys, const std::string& top = "lengths = [5]") const {
    write("app.toml", top + "\n[[program]]\nname = 'app'\n" + keys + "\n");
  }
  CapturedRun study(const Words& options = {}) const {
    Words words{"study", "app.toml"};
    words.insert(words.end(), options.begin(), options.end());
    return run(words);
  }
  nlohmann::json results(const std::string& folder = "app.study") const {
    return nlohmann::json::parse(read(folder + "/study.json"));
  }
  /// The bytes of each CSV, JSON and HTML file.
  std::map<std::string, std::string> result_files(const std::string& folder) const {
    std::map<std::string, std::string> contents;
    for (const auto& entry : std::filesystem::directory_iterator(path(folder))) {
      if (entry.is_regular_file()) contents[entry.path().filename()] = read_file(entry.path());
    }
    return contents;
  }

  size_t runs_of(const std::string& input) const {
    const std::string name = input + ".runs";
    return std::filesystem::exists(path(name)) ? read(name).size() : 0;
  }
  /// What `witness` saw: the arguments after its name, its standard input, and its environment.
  Words seen_by(const std::string& input) const {
    const Words seen = absl::StrSplit(read(input + ".seen"), absl::ByChar('\0'));
    return {seen.begin() + 1, seen.end() - 1};
  }
};

/// The deadline only keeps a broken test from hanging.
template <typename Condition>
void wait_until(Condition holds, const char* what) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) fail("gave up waiting until {}", what);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

/// Matches a study that ends well, and has run and reused so many jobs.
inline testing::Matcher<const CapturedRun&> RanJobs(int ran, int reused) {
  return testing::AllOf(
      testing::Field("status", &CapturedRun::status, ExitStatus()),
      testing::Field("stderr", &CapturedRun::err,
                     HasAll({fmt::format("ran {} job", ran), fmt::format("reused {};", reused)})));
}

}  // namespace refprof
