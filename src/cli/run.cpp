// The `run` command, which starts a program with a plan, or times it with and without it.
#include "cli/options.h"
#include "features/run/pooled_command.h"
#include "features/run/verification.h"

namespace refprof {

namespace {

class RunWithPlan final : public Subcommand {
 public:
  explicit RunWithPlan(CLI::App& app) {
    accept_program(app);
    app.description("Run a program at native speed with a plan, or time its effect");
    app.footer(
        "The program follows `--`. Its input, output and exit status are its own.\n"
        "--verify runs it 3N + 1 times, and exits with status 1 if the plan changes its "
        "results.\n\n"
        "Examples:\n"
        "  refprof run --plan app.plan -- ./app real-input\n"
        "  refprof run --plan app.plan --verify --runs 20 -- ./app real-input");
    CLI::Option* plan =
        app.add_option("--plan", plan_, "What `refprof tune` wrote")->type_name("PLAN");
    app.add_flag("--all-sites", all_sites_, "Use no plan: give every call site a pool")
        ->excludes(plan);
    CLI::Option* verify = app.add_flag("--verify", verify_,
                                       "Time runs with and without the plan, and compare results");
    add_number(app, "--runs", runs_, kMaxRuns, "Runs of each kind")->needs(verify);
    add_result_options(app, result_, {"text", "json"});
    for (const char* name : {"--format", "--output", "--force"})
      app.get_option(name)->needs(verify);
  }

  ExitStatus run(const std::vector<std::string>& program) override {
    if (program.empty() || program[0].empty()) {
      fail("name the program after --, as in: refprof run --plan app.plan -- ./app input");
    }
    if (plan_.empty() && !all_sites_) fail("give --plan with a plan from `refprof tune`");
    const PooledLaunch launch =
        prepare_launch(program, all_sites_ ? std::nullopt : std::optional(plan_));
    if (verify_) return verify(launch);
    if (launch.obstacle) warn({*launch.obstacle + "; the program runs unchanged"});
    replace_process(launch.command);
  }

 private:
  static constexpr uint32_t kMaxRuns = 1000;

  ExitStatus verify(const PooledLaunch& launch) const {
    if (runs_ < 2) fail("--runs is {}, and an interval needs 2 or more", runs_);
    if (launch.obstacle) fail("{}; there is nothing to verify", *launch.obstacle);
    Output output = result_.open({plan_}, launch.command.arguments);
    const ReplayedInput input;
    const Verification result =
        with_progress([&](Progress& shown) { return verify_pools(launch, runs_, input, shown); });
    output.write(result_.format == "json" ? verification_as_json(result)
                                          : verification_as_text(result));
    output.commit();
    if (!result.has_mismatch()) return {};
    say("the program's output or exit status differs with the plan");
    return {kExitGateFailed};
  }

  std::string plan_;
  bool all_sites_ = false;
  bool verify_ = false;
  uint32_t runs_ = 12;
  ResultOptions result_;
};

}  // namespace

std::unique_ptr<Subcommand> make_run(CLI::App& app) { return std::make_unique<RunWithPlan>(app); }

}  // namespace refprof
