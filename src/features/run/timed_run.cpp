// Runs the program under the timer with its output in scratch files, and hashes that.
#include "features/run/timed_run.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "abi/settings.h"
#include "abi/timer_report.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/numbers.h"
#include "base/programs.h"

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

TimerReport run_under_timer(Command command, std::optional<double> most_seconds) {
  const std::string name = command.arguments[0];
  File file = File::scratch();
  // The program keeps all descriptors that it inherits, so the report gets a number that is free.
  const Descriptor number(fcntl(file.descriptor(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  command.descriptors[number.get()] = file.descriptor();
  const int milliseconds =
      most_seconds ? static_cast<int>(std::clamp<double>(1000 * *most_seconds, 0, INT_MAX)) : -1;
  command.arguments.insert(
      command.arguments.begin(),
      {find_libexec_file("timer"), std::to_string(number.get()), std::to_string(milliseconds)});
  const ExitStatus status = Process(command).wait();
  file.rewind();
  const std::string bytes = file.read(sizeof(TimerReport));
  if (bytes.size() < sizeof(TimerReport))
    fail("{}: its timer ended with {}", name, status.describe());
  const auto report = load<TimerReport>(bytes.data());
  if (report.error != 0)
    fail("{}: cannot run: {}", name, std::generic_category().message(report.error));
  return report;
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
  const auto [error, status, usage, seconds, was_ended] =
      run_under_timer(std::move(command), most_seconds);
  TimedRun run{.seconds = seconds,
               .cpu_seconds = as_seconds(usage.ru_utime) + as_seconds(usage.ru_stime),
               .peak_bytes = static_cast<uint64_t>(usage.ru_maxrss) * 1024,
               .status = ExitStatus::from_wait(status),
               .was_ended = was_ended};
  digest_output(out, run);
  digest_errors(err, run);
  return run;
}

}  // namespace refprof
