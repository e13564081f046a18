// Lets a test use refprof as a user does.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "base/file.h"
#include "base/process.h"
#include "support/temporary_folder.h"

namespace refprof {

using Words = std::vector<std::string>;

/// An empty folder in which to use refprof as a user does. All file names are relative to it.
class Workspace {
 public:
  /// `refprof WORDS...`, for a test that needs its own descriptors or environment.
  Command command(const Words& words) const;
  CapturedRun run(const Words& words, std::string_view input = {}) const;
  /// Its standard output. Throws, with its standard error, unless it succeeds.
  std::string output(const Words& words) const;
  /// The same with `--format json`, which goes right after the command's name.
  nlohmann::json json(Words words) const;

  std::string path(std::string_view name) const { return folder_ / name; }
  std::string read(std::string_view name) const { return read_file(path(name)); }
  void write(std::string_view name, std::string_view bytes) const { write_file(path(name), bytes); }
  /// Sorted, hidden ones included.
  Words files() const;

 private:
  TemporaryFolder folder_;
};

void PrintTo(const CapturedRun& run, std::ostream* out);

/// Matches text that has all the parts.
testing::Matcher<const std::string&> HasAll(const Words& parts);

/// Matches a run that ends with status 2, no result, and an error message that has all the parts.
testing::Matcher<const CapturedRun&> IsRefusal(const Words& parts);

}  // namespace refprof
