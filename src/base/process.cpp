// Runs children with posix_spawn and waitpid.
#include "base/process.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "base/lists.h"

namespace refprof {
namespace {

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-+./:,@%").find(c) != std::string::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  return fmt::format("'{}'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}));
}

}  // namespace

ExitStatus ExitStatus::from_wait(int status) {
  return WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                             : ExitStatus{.code = WEXITSTATUS(status)};
}

bool ExitStatus::crashed() const {
  constexpr std::array kFaults{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
  return std::ranges::count(kFaults, signal) > 0;
}

std::string ExitStatus::describe() const {
  return signal != 0 ? fmt::format("signal {} ({})", signal, strsignal(signal))
                     : fmt::format("exit status {}", code);
}

Process::Process(const Command& command) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const absl::Cleanup destroy = [&] { posix_spawn_file_actions_destroy(&actions); };
  for (const auto& [target, source] : command.descriptors) {
    posix_spawn_file_actions_adddup2(&actions, source, target);
  }
  if (!command.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  }
  const std::vector<std::string>& arguments = command.arguments;
  const std::vector<std::string> environment = environment_with(command.environment);
  errno = posix_spawnp(&id_, arguments.at(0).c_str(), &actions, nullptr, as_argv(arguments).data(),
                       as_argv(environment).data());
  if (errno != 0) fail_with_errno("{}: cannot run", arguments[0]);
}

Process::Process(const Command& command, const std::string& file,
                 const std::function<void()>& prepare) {
  const std::vector<std::string> environment = environment_with(command.environment);
  const std::vector<char*> argv = as_argv(command.arguments);
  const std::vector<char*> envp = as_argv(environment);
  id_ = fork();
  if (id_ < 0) fail_with_errno("{}: cannot run", command.arguments.at(0));
  if (id_ > 0) return;
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  prepare();
  for (const auto& [target, source] : command.descriptors)
    source == target ? fcntl(target, F_SETFD, 0) : dup2(source, target);
  if (command.folder.empty() || chdir(command.folder.c_str()) == 0)
    execvpe(file.c_str(), argv.data(), envp.data());
  _exit(127);
}

ExitStatus Process::wait() {
  if (!status_) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(id_, &status, 0));
    status_ = ExitStatus::from_wait(status);
  }
  return *status_;
}

CapturedRun run_and_capture(Command command, std::string_view input) {
  File in = File::scratch();
  File out = File::scratch();
  File err = File::scratch();
  in.write(input);
  in.rewind();
  command.descriptors.try_emplace(STDIN_FILENO, in.descriptor());
  command.descriptors.try_emplace(STDOUT_FILENO, out.descriptor());
  command.descriptors.try_emplace(STDERR_FILENO, err.descriptor());
  const ExitStatus status = Process(command).wait();
  out.rewind();
  err.rewind();
  return {status, out.read_to_end(), err.read_to_end()};
}

std::string shell_quote(const std::vector<std::string>& arguments) {
  return absl::StrJoin(arguments, " ", [](std::string* line, const std::string& word) {
    *line += shell_word(word);
  });
}

std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::vector<char*> as_argv(const std::vector<std::string>& words) {
  auto argv = mapped(words, [](const std::string& it) { return const_cast<char*>(it.c_str()); });
  argv.push_back(nullptr);
  return argv;
}

}  // namespace refprof
