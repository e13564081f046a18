// Commits a result, and chooses the backup name of the file that it replaces.
#include "features/output/output.h"

#include "analysis/profile/profile_file.h"
#include "base/error.h"
#include "features/output/terminal.h"
#include "input/trace/native.h"

namespace refprof {

namespace {

Readers readers_of(FileKind kind) {
  return kind == FileKind::trace ? Readers::owner : Readers::anyone;
}

/// Whether a profile or trace is of a run that succeeded; nothing if the file cannot be read.
std::optional<bool> is_of_good_run(const std::filesystem::path& path) {
  try {
    if (kind_of_file(path) == FileKind::profile) {
      return std::ranges::none_of(read_profile(path).runs, &Run::failed);
    }
    File file = File::open(path);
    const TraceEnd end = read_trace_end(file);
    return !Run{.status = end.status, .truncated = end.truncated}.failed();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Output::Output(std::string path, FileKind kind, OutputGuard guard)
    : path_(std::move(path)),
      kind_(kind),
      guard_(std::move(guard)),
      file_(path_, readers_of(kind)) {
  if (!file_.target().empty()) guard_.check(path_, kind_);
}

void Output::rename_to(const std::string& path) {
  path_ = path;
  file_.rename_to(std::filesystem::path(path).filename());
}

/// The first of NAME.old, NAME.old.2 and so on that may be replaced. A backup of a good run stays
/// while later runs fail, so that they cannot push out the last good result.
std::string Output::backup_path(Predecessor predecessor) const {
  std::error_code ignored;
  const std::string name =
      std::filesystem::is_symlink(path_, ignored) ? file_.target().string() : path_;
  const OutputGuard strict{false, guard_.inputs, guard_.program};
  for (int number = 1;; ++number) {
    std::string backup = name + (number == 1 ? ".old" : fmt::format(".old.{}", number));
    const auto status = std::filesystem::symlink_status(backup, ignored);
    if (!exists(status)) return backup;
    if (!is_regular_file(status) || strict.objection(backup, kind_)) continue;
    const bool may_be_last_good =
        predecessor == Predecessor::rescued || predecessor == Predecessor::trusted_more;
    if (!may_be_last_good || is_of_good_run(backup) == false || is_of_good_run(name) == true) {
      return backup;
    }
  }
}

void Output::commit(Predecessor predecessor) {
  if (!has_predecessor()) return file_.commit();
  const bool is_in_the_way = guard_.objection(path_, kind_).has_value();
  if (predecessor == Predecessor::dropped && !is_in_the_way) return file_.commit();
  const std::string backup = backup_path(predecessor);
  file_.commit(backup);
  say(fmt::format("{}kept the earlier {} as {}",
                  predecessor == Predecessor::rescued ? "the run failed; " : "", path_, backup));
}

}  // namespace refprof
