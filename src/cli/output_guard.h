#pragma once

// Refuses an output whose path would replace something that the user still needs.

#include <optional>
#include <string>
#include <vector>

#include "cli/file_kinds.h"

namespace refprof {

/// Whether both paths lead to one file, which need not exist yet.
bool is_same_file(const std::filesystem::path& left, const std::filesystem::path& right);

struct OutputGuard {
  /// The user gave `--force`, so anything may be replaced.
  bool force = false;
  /// What the command reads; "-" is standard input.
  std::vector<std::string> inputs;
  /// The program that it runs, with its arguments.
  std::vector<std::string> program;

  /// Why a result of that kind must not go there; nothing if it may.
  std::optional<std::string> objection(const std::string& path, FileKind kind) const;
  /// Fails with the objection.
  void check(const std::string& path, FileKind kind) const;
};

[[noreturn]] void refuse_output(const std::string& path, const std::string& objection);

}  // namespace refprof
