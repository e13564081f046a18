// Works out which files a job reads, so that a change to one of them makes it run again.
#include "features/study/job_planning.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <set>

#include "base/bytes.h"

namespace refprof {

namespace {

namespace fs = std::filesystem;

/// The text, and each part of it that might be a file's name: `--in=a b`, `-Ia`, `read a; go`.
std::vector<std::string> possible_names(const std::string& text) {
  std::vector<std::string> names{text, text.substr(text.find('=') + 1)};
  if (text.size() > 2 && text[0] == '-') names.push_back(text.substr(2));
  for (const char* separators : {"\"'", " \t\n\"';,:=@<>()"}) {
    for (const auto part : absl::StrSplit(text, absl::ByAnyChar(separators))) {
      names.emplace_back(part);
    }
  }
  return names;
}

std::set<fs::path> files_read_by(const StudyInput& input) {
  const Workload& workload = input.workload;
  if (workload.command.empty()) return {workload.trace};
  std::vector<std::string> texts = workload.command;
  for (const EnvironmentVariable& variable : workload.environment) texts.push_back(variable.value);
  std::set<fs::path> files{workload.stdin_path};
  files.insert(input.depends.begin(), input.depends.end());
  std::error_code ignored;
  for (const std::string& text : texts) {
    for (const std::string& name : possible_names(text)) {
      const fs::path file = fs::path(workload.folder) / name;
      const auto is_it = [&](const fs::path& it) { return fs::equivalent(it, file, ignored); };
      if (fs::is_regular_file(file, ignored) && std::ranges::none_of(input.outputs, is_it)) {
        files.insert(file);
      }
    }
  }
  return files;
}

}  // namespace

std::string folder_name(const std::string& name) {
  constexpr size_t kLongest = 80;
  std::string plain = name.substr(0, kLongest);
  for (char& c : plain) {
    if (!absl::ascii_isalnum(c) && c != '-' && (c != '.' || &c == plain.data())) c = '_';
  }
  return plain == name ? name : fmt::format("{}+{:016x}", plain, hash_bytes(name));
}

Job plan_profiles(const StudyOptions& options, const StudyInput& input, DigestCache& digests) {
  Job job{JobKind::profile, REFPROF_VERSION, input.workload, options.grid};
  for (const fs::path& file : files_read_by(input)) job.files.push_back({file, digests.of(file)});
  return job;
}

Job plan_simulation(const StudyOptions& options, const Job& profiling, const fs::path& folder,
                    std::span<const std::string> train_names, DigestCache& digests) {
  Job job = profiling;
  job.kind = JobKind::simulate;
  job.grid.lengths = {options.focus_length};
  job.cache = options.cache;
  const auto read_profiles_in = [&](const fs::path& place) {
    for (const Engine engine : job.grid.engines) {
      const fs::path profile = place / profile_name(engine, options.focus_length);
      job.files.push_back({profile, digests.of((folder / profile).lexically_normal())});
    }
  };
  read_profiles_in(".");
  for (const std::string& name : train_names) {
    read_profiles_in(job.train_folders.emplace_back("../" + folder_name(name)));
  }
  return job;
}

}  // namespace refprof
