#pragma once

// A command's result file. It is checked before the work starts, appears whole or not at all, and
// keeps the file that it replaces where that could be missed.

#include <string>

#include "base/file.h"
#include "cli/output_guard.h"

namespace refprof {

/// What becomes of the file that an output replaces.
enum class Predecessor : uint8_t {
  dropped,
  kept,
  /// Kept, and the user is told: the new result is of a run that failed.
  rescued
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
  /// Another name in the same folder.
  void rename_to(const std::string& path);
  /// A file that has appeared meanwhile, and that the guard objects to, is kept in any case.
  void commit(Predecessor predecessor = Predecessor::dropped);

 private:
  std::string backup_path(Predecessor predecessor) const;

  std::string path_;
  FileKind kind_;
  OutputGuard guard_;
  AtomicFile file_;
};

}  // namespace refprof
