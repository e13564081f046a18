// Makes the jobs for one input of a study.
#pragma once

#include <span>

#include "features/study/job.h"

namespace refprof {

/// Makes a program's or input's name safe as a folder's. Distinct names give distinct folders.
std::string folder_name(const std::string& name);

/// The job that makes all the profiles of an input from one recording.
Job plan_profiles(const StudyOptions& options, const StudyInput& input, DigestCache& digests);

/// The job that simulates that input. Its profiles are in `folder`, and those of the inputs that
/// train it in folders beside that.
Job plan_simulation(const StudyOptions& options, const Job& profiling,
                    const std::filesystem::path& folder, std::span<const std::string> train_names,
                    DigestCache& digests);

}  // namespace refprof
