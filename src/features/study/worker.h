#pragma once

#include "features/study/job.h"

namespace refprof {

/// Does the job, unless it is done, and leaves its receipt, also if it fails. It takes over the
/// process: the environment is cleared, and the process dies with its parent.
void do_job(const JobFiles& files);

}  // namespace refprof
