// The interface of a command, and the factory of each.
#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/process.h"

namespace refprof {

inline constexpr int kExitGateFailed = 1;
inline constexpr int kExitError = 2;

/// One of refprof's commands. Its constructor declares its options, which parsing then fills in.
class Subcommand {
 public:
  virtual ~Subcommand() = default;
  /// `program` is what followed `--` on the command line.
  virtual ExitStatus run(const std::vector<std::string>& program) = 0;
};

/// Declares that a program and its arguments may follow `--` in this command.
void accept_program(CLI::App& command);

std::unique_ptr<Subcommand> make_record(CLI::App& app);
std::unique_ptr<Subcommand> make_analyze(CLI::App& app);
std::unique_ptr<Subcommand> make_report(CLI::App& app);
std::unique_ptr<Subcommand> make_diff(CLI::App& app);
std::unique_ptr<Subcommand> make_compare(CLI::App& app);
std::unique_ptr<Subcommand> make_simulate(CLI::App& app);
std::unique_ptr<Subcommand> make_merge(CLI::App& app);
std::unique_ptr<Subcommand> make_study(CLI::App& app);
std::unique_ptr<Subcommand> make_study_job(CLI::App& app);
std::unique_ptr<Subcommand> make_advise(CLI::App& app);
std::unique_ptr<Subcommand> make_tune(CLI::App& app);
std::unique_ptr<Subcommand> make_run(CLI::App& app);
std::unique_ptr<Subcommand> make_flow(CLI::App& app);
std::unique_ptr<Subcommand> make_grammar(CLI::App& app);
std::unique_ptr<Subcommand> make_dump(CLI::App& app);
std::unique_ptr<Subcommand> make_describe(CLI::App& app);

}  // namespace refprof
