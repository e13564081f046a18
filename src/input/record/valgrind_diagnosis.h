// Explains how a recording under Valgrind ended, from its log.
#pragma once

#include <string>

#include "input/record/diagnosis.h"

namespace refprof {

/// `note` is a further warning, unless it is empty.
TraceEnd diagnose_valgrind(RecorderOutcome outcome, const std::string& valgrind_log,
                           const std::string& note);

std::string why_not_started(const ExitStatus& status, const std::string& valgrind_log);
/// Returns the lines of the log that Valgrind has marked with this process id.
std::string lines_of_process(const std::string& valgrind_log, pid_t process);

}  // namespace refprof
