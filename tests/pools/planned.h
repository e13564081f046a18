// Plans for the programs in programs/, written from their symbols.
#pragma once

#include <optional>

#include "base/error.h"
#include "features/run/plan_file.h"
#include "program/symbols/elf_file.h"
#include "support/workspace.h"

namespace refprof {

inline constexpr uint32_t kCallerAt = 144;
inline constexpr uint32_t kOuterCallerAt = 160;

inline std::string built(const std::string& name) { return POOLS_PROGRAMS "/" + name; }

class Planner {
 public:
  explicit Planner(const std::string& program) { module(program); }

  /// The calls that follow are in this module.
  Planner& module(const std::string& path) {
    plan.modules.push_back({path, read_elf_image(path).value().identity});
    symbols_ = run_and_capture({{"nm", path}}).out;
    return *this;
  }
  PlanCall call(const std::string& site, uint32_t stack_offset = 0) const {
    const size_t at = symbols_.find(" t " + site + "_return\n");
    if (at == std::string::npos) fail("no call site {}", site);
    return {static_cast<uint32_t>(plan.modules.size() - 1),
            std::stoull(symbols_.substr(at - 16, 16), nullptr, 16), stack_offset};
  }
  Planner& pool(const std::vector<PlanContext>& contexts) {
    plan.pools.push_back({contexts});
    return *this;
  }
  Planner& pool_at_site(std::optional<uint8_t> hint = {}) { return pool({{{call("site")}, hint}}); }
  Planner& pool_via_a() { return pool({{{call("site"), call("via_a", kCallerAt)}}}); }
  void save(const Workspace& here) const { here.write("a.plan", plan_as_text(plan)); }

  Plan plan;

 private:
  std::string symbols_;
};

/// Starts programs as a deployment would, with the plan that a Planner has saved.
class Preloading : public testing::Test {
 protected:
  /// `others` are preloaded after the pools.
  CapturedRun preload(const Words& program, const std::string& others = "") const {
    return run_and_capture(
        {program,
         {{"LD_PRELOAD", POOLS_LIBRARY " " + others},
          {all_sites ? "REFPROF_POOLS" : "REFPROF_PLAN", all_sites ? "all-sites" : "a.plan"}},
         here.path("")});
  }

  const Workspace here{};
  bool all_sites = false;
};

/// Matches a run that succeeds with this output and says nothing else.
inline testing::Matcher<const CapturedRun&> Prints(
    const testing::Matcher<const std::string&>& out) {
  return testing::FieldsAre(ExitStatus{}, out, "");
}

/// The same with exactly one warning, which has all the parts.
inline testing::Matcher<const CapturedRun&> WarnsOnce(const std::string& out, const Words& parts) {
  return testing::FieldsAre(
      ExitStatus{}, out,
      testing::AllOf(testing::MatchesRegex("refprof: warning: [^\n]*\n"), HasAll(parts)));
}

}  // namespace refprof
