// Forks the program with its output in scratch files, and takes its usage from `wait4`.
#include "features/run/timed_run.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <climits>

#include "abi/settings.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/numbers.h"
#include "features/run/pooled_command.h"

namespace refprof {
namespace {

constexpr size_t kCopyBytes = 1 << 16;

/// Leaves out digits, and the signs and spaces that change with them.
uint64_t hash_words(std::string_view text, uint64_t hash = 0) {
  for (const char c : text) {
    if (c > '9' || c == '\n' || c < 0) hash = (hash ^ static_cast<uint8_t>(c)) * kGoldenRatio + 1;
  }
  return hash;
}

void digest_output(File& file, TimedRun& run) {
  run.out_hash = file.hash();
  file.rewind();
  for (std::string block; !(block = file.read(kCopyBytes)).empty();)
    run.out_words_hash = hash_words(block, run.out_words_hash);
}

/// Returns whether it had to kill the child.
bool end_after(pid_t child, double seconds) {
  const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  pollfd end{process.get(), POLLIN};
  const auto milliseconds = static_cast<int>(std::min<double>(1000 * seconds, INT_MAX));
  return process && TEMP_FAILURE_RETRY(poll(&end, 1, milliseconds)) == 0 &&
         kill(child, SIGKILL) == 0;
}

/// Hashes standard error. The allocator's warnings are set aside, as they are not the program's.
void digest_errors(File& file, TimedRun& run) {
  file.rewind();
  const std::string text = file.read_to_end();
  std::string own;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t start = std::min(rest.find(pools::kWarningPrefix), rest.size());
    own += rest.substr(0, start);
    if (start == rest.size()) break;
    rest.remove_prefix(start + pools::kWarningPrefix.size());
    run.warnings.emplace_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(run.warnings.back().size() + 1, rest.size()));
  }
  run.err_hash = hash_bytes(own);
  run.err_words_hash = hash_words(own);
}

/// Starts the command through `fork`. A child's peak memory includes what it had before `exec`:
/// after `posix_spawn` that would be all of refprof's memory, and after `fork` only its heap.
pid_t fork_and_run(const Command& command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("cannot make a pipe");
  File failure(Descriptor(ends[0]), "a pipe");
  pid_t child = 0;
  {
    File report(Descriptor(ends[1]), "a pipe");
    child = fork();
    if (child < 0) fail_with_errno("{}: cannot run", command.arguments[0]);
    if (child == 0) {
      try {
        replace_process(command);
      } catch (const std::exception& error) {
        report.write(error.what());
      }
      _exit(EXIT_FAILURE);
    }
  }
  if (const std::string cause = failure.read(PIPE_BUF); !cause.empty()) {
    waitpid(child, nullptr, 0);
    fail("{}", cause);
  }
  return child;
}

double as_seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

ReplayedInput::ReplayedInput() : file_(File::open("-")) {
  struct stat status {};
  fstat(file_.descriptor(), &status);
  if (S_ISREG(status.st_mode)) {
    start_ = lseek(file_.descriptor(), 0, SEEK_CUR);
    return;
  }
  File source = std::exchange(file_, File::scratch());
  if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)) return;
  for (std::string block; !(block = source.read(kCopyBytes)).empty();) file_.write(block);
}

int ReplayedInput::rewound() const {
  if (lseek(file_.descriptor(), start_, SEEK_SET) < 0) {
    fail_with_errno("{}: cannot read again", file_.name());
  }
  return file_.descriptor();
}

TimedRun time_run(Command command, const ReplayedInput& input, std::optional<double> most_seconds) {
  File out = File::scratch();
  File err = File::scratch();
  command.descriptors = {{STDIN_FILENO, input.rewound()},
                         {STDOUT_FILENO, out.descriptor()},
                         {STDERR_FILENO, err.descriptor()}};
  malloc_trim(0);
  const auto start = std::chrono::steady_clock::now();
  const pid_t child = fork_and_run(command);
  const bool was_ended = most_seconds && end_after(child, *most_seconds);
  int status = 0;
  rusage usage{};
  if (TEMP_FAILURE_RETRY(wait4(child, &status, 0, &usage)) < 0) {
    fail_with_errno("{}: cannot wait for it", command.arguments[0]);
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  TimedRun run{.seconds = elapsed.count(),
               .cpu_seconds = as_seconds(usage.ru_utime) + as_seconds(usage.ru_stime),
               .peak_bytes = static_cast<uint64_t>(usage.ru_maxrss) * 1024,
               .status = ExitStatus::from_wait(status),
               .was_ended = was_ended};
  digest_output(out, run);
  digest_errors(err, run);
  return run;
}

}  // namespace refprof
