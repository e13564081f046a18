// Parses the command line, runs the command that it names, and turns errors into an exit status.
#include <sys/prctl.h>

#include <csignal>
#include <map>

#include "base/error.h"
#include "cli/help.h"
#include "features/output/terminal.h"

namespace refprof {

namespace {

ExitStatus run_command_line(const std::vector<std::string>& words) {
  CLI::App app("refprof profiles the order in which a program touches memory.", "refprof");
  app.set_version_flag("--version", "refprof " REFPROF_VERSION);
  app.footer(
      "`refprof COMMAND --help` has the options and examples of a command. To begin:\n"
      "  refprof record -o a.refprof -- ./app input\n"
      "  refprof report a.refprof");
  use_help_wording(app);
  app.require_subcommand(0, 1);
  std::map<std::string, std::unique_ptr<Subcommand>> commands;
  for (const auto& [name, make] : {std::make_pair("record", make_record),
                                   {"analyze", make_analyze},
                                   {"report", make_report},
                                   {"diff", make_diff},
                                   {"compare", make_compare},
                                   {"merge", make_merge},
                                   {"simulate", make_simulate},
                                   {"study", make_study},
                                   {"study-job", make_study_job},
                                   {"advise", make_advise},
                                   {"tune", make_tune},
                                   {"run", make_run},
                                   {"flow", make_flow},
                                   {"grammar", make_grammar},
                                   {"dump", make_dump},
                                   {"describe", make_describe}}) {
    commands[name] = make(*app.add_subcommand(name)->group("Commands"));
  }

  // What follows `--` is a program's own, and must not be taken for options.
  const auto dashes = std::ranges::find(words, "--");
  const auto named = words.empty() ? commands.end() : commands.find(words.front());
  const bool has_program =
      named != commands.end() && takes_program(*app.get_subcommand(named->first));
  const auto own_end = has_program ? dashes : words.end();
  try {
    app.parse(std::vector(std::make_reverse_iterator(own_end), words.rend()));
  } catch (const CLI::Success& request) {
    return {app.exit(request)};
  } catch (const CLI::ExtrasError&) {
    if (named == commands.end()) fail("'{}' is no command; see `refprof --help`", words.front());
    fail("'{}' was not expected{}; see `refprof {} --help`", app.remaining(true).front(),
         has_program ? " (a program goes after --)" : "", words.front());
  } catch (const CLI::ParseError& error) {
    fail("{}; see `refprof {}--help`", error.what(),
         named == commands.end() ? "" : words.front() + " ");
  }
  if (named == commands.end()) {
    std::fputs(app.help().c_str(), stderr);
    return {kExitError};
  }
  return named->second->run({own_end == words.end() ? own_end : own_end + 1, words.end()});
}

/// Ends as the profiled program did, but leaves no core file of refprof's own.
int pass_on(const ExitStatus& status) {
  if (status.signal == 0) return status.code;
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(status.signal, SIG_DFL);
  std::raise(status.signal);
  return 128 + status.signal;
}

}  // namespace

}  // namespace refprof

int main(int argc, char** argv) {
  // With a handler, a write past `ulimit -f` fails with an error and does not kill refprof. Unlike
  // an ignored signal, a handler is not passed on to the program.
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
  try {
    return refprof::pass_on(refprof::run_command_line({argv + 1, argv + argc}));
  } catch (const std::bad_alloc&) {
    refprof::say("error: out of memory");
  } catch (const std::exception& error) {
    refprof::say(std::string("error: ") + error.what());
  }
  return refprof::kExitError;
}
