// A command's result file. It is checked before the work starts, appears whole or not at all, and
// keeps the file that it replaces if the user might miss it.
#pragma once

#include <vector>

#include "base/file.h"
#include "features/output/file_kinds.h"

namespace refprof {

/// Whether both paths lead to one file, which need not exist yet.
bool is_same_file(const std::filesystem::path& left, const std::filesystem::path& right);

/// Refuses an output whose path would replace something that the user still needs.
struct OutputGuard {
  /// The user gave `--force`, so anything may be replaced.
  bool force = false;
  /// What the command reads; "-" is standard input.
  std::vector<std::string> inputs;
  /// The program that the command runs, with its arguments.
  std::vector<std::string> program;

  /// Why a result of that kind must not be written to `path`; nothing if it may.
  std::optional<std::string> objection(const std::string& path, FileKind kind) const;
  /// Fails if there is an objection.
  void check(const std::string& path, FileKind kind) const;
};

[[noreturn]] void refuse_output(const std::string& path, const std::string& objection);

/// What becomes of the file that an output replaces.
enum class Predecessor : uint8_t {
  dropped,
  kept,
  /// Kept because the new result is of a run that failed, which the user is told.
  rescued,
  /// Kept as safely as that, because the new result is of a recording that has flaws.
  trusted_more
};

class Output {
 public:
  /// Fails if the guard objects, or the path cannot be written. "-" is standard output.
  Output(std::string path, FileKind kind, OutputGuard guard);

  const std::string& path() const { return path_; }
  File& file() { return file_.file(); }
  void write(std::string_view bytes) { file_.write(bytes); }
  /// Whether `commit` would replace a file that is not empty.
  bool has_predecessor() const { return kind_of_file(file_.target()).has_value(); }
  /// Gives the output another name in the same folder, before `commit`.
  void rename_to(const std::string& path);
  /// Puts the file in place. If a file that the guard objects to has appeared there meanwhile, it
  /// is kept under a backup name whatever `predecessor` says.
  void commit(Predecessor predecessor = Predecessor::dropped);

 private:
  std::string backup_path(Predecessor predecessor) const;

  std::string path_;
  FileKind kind_;
  OutputGuard guard_;
  AtomicFile file_;
};

}  // namespace refprof
