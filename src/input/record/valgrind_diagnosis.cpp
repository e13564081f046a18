// The symptoms of a failed or partial recording, and the warning for each.
#include "input/record/valgrind_diagnosis.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <array>
#include <csignal>
#include <optional>

#include "abi/ring_format.h"
#include "base/error.h"

namespace refprof {
namespace {

struct LogSymptom {
  const char* text;
  const char* warning;
};

constexpr std::array kLogSymptoms = {
    LogSymptom{"Unrecognised instruction",
               "The program ran an instruction that Valgrind does not know, and got SIGILL. The "
               "usual cause is AVX-512: build it with -march=x86-64-v3, not -march=native."},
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

/// One sanitizer's library may contain others, so the first that was found, by Sanitizer, counts.
std::optional<std::string> sanitizer_note(const RecorderOutcome& outcome) {
  constexpr std::array<const char*, kSanitizerCount> kNames{"address", "thread", "memory", "leak",
                                                            "undefined"};
  for (int kind = 0; kind < kSanitizerCount; ++kind) {
    if (!outcome.has(kRingFoundSanitizer << kind)) continue;
    const char* effect = kind == kAddressSanitizer ? "which cannot run under the recorder"
                         : kind == kUndefinedBehaviorSanitizer
                             ? "whose checks add references of their own"
                             : "which replaces its allocator and adds references of its own";
    return fmt::format(
        "The program was built with a sanitizer (-fsanitize={}), {}; record a build without it.",
        kNames[kind], effect);
  }
  return std::nullopt;
}

void note_end(const RecorderOutcome& outcome, TraceEnd& end) {
  const auto cut_short = [&](std::string warning) {
    end.truncated = true;
    end.warnings.push_back(std::move(warning));
  };
  if (outcome.ring_damaged) {
    return cut_short("The program wrote over the recorder's memory; the trace ends there.");
  }
  if (outcome.has(kRingExecIsFollowed) || outcome.has(kRingFinished)) return;
  if (outcome.has(kRingInExec)) {
    end.warnings.emplace_back(
        outcome.is_followed
            ? "The program replaced itself (exec) with one that cannot be recorded: it is setuid, "
              "unreadable or not for x86-64."
            : "The program replaced itself with another (exec), which was not recorded. If it is a "
              "wrapper, use `refprof record --follow-children`.");
  } else if (outcome.was_left) {
    end.status = {};
    cut_short("The process was still running when the recording was ended.");
  } else if (outcome.status.signal == SIGKILL) {
    // A record follows its access, so the very last one may be missing.
    end.truncated = true;
  } else {
    cut_short(fmt::format("Valgrind failed before the program's end{}; the trace ends there.",
                          fatal_message(outcome.valgrind_log)));
  }
}

void note_regions(const RecorderOutcome& outcome, std::vector<std::string>& warnings) {
  const RegionOptions& regions = outcome.regions;
  for (const auto& [role, flag, function] : {std::tuple(kStartAt, "--start-at", regions.start_at),
                                             std::tuple(kStopAt, "--stop-at", regions.stop_at),
                                             std::tuple(kInside, "--inside", regions.inside)}) {
    if (function.empty() || outcome.has(kRingEnteredFunction << role)) continue;
    warnings.push_back(fmt::format(
        "{} {}: {}; if it was inlined, mark it noinline.", flag, function,
        outcome.has(kRingFoundFunction << role) ? "that function was never called"
                                                : "no module has a symbol of that name"));
  }
  if (outcome.missed_start) {
    warnings.emplace_back(
        "The program has a REFPROF_START, which never ran; --whole-run ignores it.");
  }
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

TraceEnd diagnose(const RecorderOutcome& outcome) {
  TraceEnd end{.status = outcome.status};
  const auto warn = [&](std::string warning) { end.warnings.push_back(std::move(warning)); };
  constexpr int kShellSignalBase = 128;
  if (const int signal = outcome.status.code - kShellSignalBase;
      outcome.has(kRingForked) && signal > 0 && signal <= SIGSYS) {
    end.child_signal = signal;
  }
  if (const auto note = sanitizer_note(outcome)) {
    end.has_sanitizer = true;
    warn(*note);
  }
  note_end(outcome, end);
  note_regions(outcome, end.warnings);
  for (const LogSymptom& symptom : kLogSymptoms) {
    if (absl::StrContains(outcome.valgrind_log, symptom.text)) warn(symptom.warning);
  }
  if (outcome.has(kRingForked) && !outcome.is_followed) {
    warn(
        "The program started other processes, which were not recorded; `refprof record "
        "--follow-children` records them.");
  }
  if (!outcome.has(kRingFoundAllocator)) {
    warn(
        "No allocator was found, so heap data is named by address. If the program is static, "
        "record a build that is not stripped.");
  }
  for (const std::string& path : outcome.unreadable_modules) {
    warn(fmt::format("{} could not be read, so its code and data are named by address.", path));
  }
  return end;
}

}  // namespace refprof
