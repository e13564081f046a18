// Records the programs in programs/, and counts their calls of `mark`.
#pragma once

#include "support/workspace.h"

namespace refprof {

inline constexpr const char* kSubject = SURROUNDINGS_PROGRAMS "subject";
inline constexpr const char* kWorker = SURROUNDINGS_PROGRAMS "worker";

class Marks : public testing::Test, protected Workspace {
 protected:
  /// Writes the file "profile", and returns what refprof said.
  std::string record(Words options, const Words& program) const {
    options.insert(options.begin(), {"record", "-o", "profile"});
    options.emplace_back("--");
    options.insert(options.end(), program.begin(), program.end());
    const CapturedRun result = run(options);
    EXPECT_TRUE(result.status.succeeded()) << result.err;
    return result.err;
  }

  nlohmann::json report(const std::string& profile = "profile") const {
    return json({"report", profile});
  }

  static int references_in(const nlohmann::json& report, const std::string& function = "mark") {
    int sum = 0;
    for (const nlohmann::json& instruction : report.at("instructions")) {
      if (instruction.at("function") == function) sum += instruction.at("references").get<int>();
    }
    return sum;
  }
  int marks() const { return references_in(report()); }
};

}  // namespace refprof
