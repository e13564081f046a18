// The symptoms of a failed or partial recording, and the warning for each.
#include "input/record/diagnosis.h"

#include <array>
#include <csignal>
#include <optional>

namespace refprof {
namespace {

/// One sanitizer's library may contain others, so the first that was found, by Sanitizer, counts.
std::optional<std::string> sanitizer_note(const RecorderOutcome& outcome) {
  constexpr std::array<const char*, kSanitizerCount> kNames{"address", "thread", "memory", "leak",
                                                            "undefined"};
  for (int kind = 0; kind < kSanitizerCount; ++kind) {
    if (!outcome.has(kRingFoundSanitizer << kind)) continue;
    const char* effect = kind == kAddressSanitizer && !outcome.runs_address_sanitizer
                             ? "which cannot run under Valgrind"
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
    cut_short(outcome.failure + "; the trace ends there.");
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
  for (const std::string& note : outcome.notes) warn(note);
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

TraceEnd diagnose_native(RecorderOutcome outcome, native::Obstacle obstacle, bool is_attached) {
  // By Obstacle.
  constexpr std::array kCauses{
      "The recorder was stopped, or has failed",
      "The program uses the gs register, which the recorder needs",
      "The program wants to be traced by another",
      "The program has loaded restartable sequences (rseq)",
      "The program has run more code than the recorder has room for",
      "The program has set a seccomp filter, which may forbid the recorder's system calls"};
  outcome.failure = kCauses[static_cast<size_t>(obstacle) % kCauses.size()];
  const bool is_for_valgrind = !is_attached && (obstacle == native::Obstacle::uses_gs ||
                                                obstacle == native::Obstacle::uses_rseq ||
                                                obstacle == native::Obstacle::too_much_code);
  if (is_for_valgrind)
    outcome.failure += ", so it ran on unrecorded (--recorder valgrind can take it)";
  // A leak checker traces its own process once the program's work is done.
  if (obstacle == native::Obstacle::uses_ptrace &&
      outcome.has(kRingFoundSanitizer << kAddressSanitizer | kRingFoundSanitizer
                                                                 << kLeakSanitizer)) {
    outcome.flags |= kRingFinished;
  }
  const auto note_if = [&](bool applies, const char* note) {
    if (applies) outcome.notes.emplace_back(note);
  };
  note_if(is_attached,
          "Only blocks allocated after attaching have a size and a site. Older heap data is named "
          "by its address, each word as an object; global variables are all known.");
  note_if(outcome.has(kRingSkippedCode),
          "The program ran an instruction that the recorder cannot copy. The references of a few "
          "milliseconds after it are missing.");
  note_if(outcome.has(kRingSkippedThreads),
          "Some threads were not recorded: there were over 4,095 at once, or no memory for more.");
  note_if(
      outcome.has(kRingNeverNative),
      "The program could not run natively outside its bursts and regions, so it was slower, and "
      "its time was not sampled. An allocator or a region's function has no room for a jump.");
  return diagnose(outcome);
}

}  // namespace refprof
