// The symptoms in Valgrind's log, and the warning for each.
#include "input/record/valgrind_diagnosis.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <array>

#include "abi/ring_format.h"
#include "base/error.h"

namespace refprof {
namespace {

struct LogSymptom {
  const char* text;
  const char* warning;
};

constexpr std::array kLogSymptoms = {
    LogSymptom{
        "Unrecognised instruction",
        "The program ran an instruction that Valgrind does not know, and got SIGILL. The "
        "usual cause is AVX-512: use the native recorder, or build it with -march=x86-64-v3."},
    LogSymptom{"unhandled amd64-linux syscall",
               "The program made a system call that Valgrind does not know, and that call failed."},
    LogSymptom{"brk segment overflow",
               "The heap outgrew the room that Valgrind has for brk, so later blocks lie "
               "differently than in a native run."},
    LogSymptom{"Max number of threads is too low",
               "The program had more than 4,000 threads at once, which is the limit."},
};

/// Valgrind begins its own fatal messages with its name; its other lines carry a process id.
std::string fatal_message(const std::string& log) {
  for (const absl::string_view line : absl::StrSplit(log, '\n')) {
    if (absl::StartsWithIgnoreCase(line, "valgrind:") || absl::StartsWith(line, "vex:") ||
        absl::StrContains(line, "INTERNAL ERROR") || absl::StrContains(line, "out of memory")) {
      return fmt::format(" ({})", std::string(absl::StripAsciiWhitespace(line)));
    }
  }
  return "";
}

}  // namespace

std::string why_not_started(const ExitStatus& status, const std::string& valgrind_log) {
  return fmt::format("Valgrind could not start it, and ended with {}{}", status.describe(),
                     fatal_message(valgrind_log));
}

std::string lines_of_process(const std::string& valgrind_log, pid_t process) {
  std::string lines;
  for (const absl::string_view line : absl::StrSplit(valgrind_log, '\n')) {
    if (absl::StartsWith(line, fmt::format("=={}==", process)) ||
        absl::StartsWith(line, fmt::format("--{}--", process))) {
      lines.append(line.data(), line.size()).push_back('\n');
    }
  }
  return lines;
}

TraceEnd diagnose_valgrind(RecorderOutcome outcome, const std::string& valgrind_log,
                           const std::string& note) {
  outcome.failure = "Valgrind failed before the program's end" + fatal_message(valgrind_log);
  outcome.runs_address_sanitizer = false;
  if (!note.empty()) outcome.notes.push_back(note);
  for (const LogSymptom& symptom : kLogSymptoms) {
    if (absl::StrContains(valgrind_log, symptom.text)) outcome.notes.emplace_back(symptom.warning);
  }
  if (outcome.has(kRingComputedDifferently)) {
    outcome.notes.emplace_back(
        "The program used long double (x87), or set a rounding mode, flush-to-zero or "
        "floating-point traps. Valgrind has less precision and ignores those settings, so the "
        "program's results may differ from a native run's.");
  }
  return diagnose(outcome);
}

}  // namespace refprof
