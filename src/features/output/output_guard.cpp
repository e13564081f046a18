// Finds out whether an output's path is an input, a program's argument or a file of another kind.
#include <absl/strings/str_split.h>

#include "base/error.h"
#include "features/output/output.h"

namespace refprof {

namespace {

/// The paths that an argument may name: itself, and the value in `--input=FILE`. If the output
/// exists (`held`), each word within it counts too, as in `-iFILE`, `@FILE` or a shell command. Few
/// programs read refprof's own files, so for those a word must look like a path: the `p` of a
/// script's `p = 1` does not.
std::vector<std::string> paths_in_argument(const std::string& argument,
                                           std::optional<FileKind> held) {
  std::vector<std::string> paths{argument, argument.substr(argument.find('=') + 1)};
  if (!held) return paths;
  std::vector<std::string> words = absl::StrSplit(argument, absl::ByAnyChar(" \t\n=,:;@<>|'\""));
  if (argument.size() > 2 && argument[0] == '-') words.push_back(argument.substr(2));
  const bool is_own =
      held == FileKind::profile || held == FileKind::trace || held == FileKind::plan;
  for (std::string& word : words) {
    if (!is_own || word.find_first_of("./") != std::string::npos) paths.push_back(std::move(word));
  }
  return paths;
}

std::optional<std::string> use_by_program(const std::string& path,
                                          const std::vector<std::string>& program) {
  if (program.empty()) return std::nullopt;
  std::error_code ignored;
  const std::optional<FileKind> held = kind_of_file(path);
  // A name without a slash is looked for in PATH, not here.
  if (program[0].find('/') != std::string::npos && is_same_file(path, program[0])) {
    return "the program itself";
  }
  for (size_t index = 1; index < program.size(); ++index) {
    for (const std::string& named : paths_in_argument(program[index], held)) {
      if (is_same_file(path, named)) return "an argument of the program";
    }
  }
  for (const auto& [stream, name] :
       {std::pair("/dev/stdin", "input"), {"/dev/stdout", "output"}, {"/dev/stderr", "error"}}) {
    if (std::filesystem::equivalent(path, stream, ignored)) {
      return fmt::format("the program's standard {}", name);
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_same_file(const std::filesystem::path& left, const std::filesystem::path& right) {
  std::error_code ignored;
  if (left.empty() || right.empty()) return false;
  if (equivalent(left, right, ignored)) return true;
  const std::filesystem::path whole = weakly_canonical(absolute(left, ignored), ignored);
  return !whole.empty() && whole == weakly_canonical(absolute(right, ignored), ignored);
}

std::optional<std::string> OutputGuard::objection(const std::string& path, FileKind kind) const {
  if (force) return std::nullopt;
  for (const std::string& input : inputs) {
    if (is_same_file(path, input == "-" ? "/dev/stdin" : input)) {
      return fmt::format("the output would replace the input {}", input);
    }
  }
  if (const auto use = use_by_program(path, program)) return "the output would replace " + *use;
  const std::optional<FileKind> held = kind_of_file(path);
  if (!held || held == kind) return std::nullopt;
  return fmt::format("it holds {}, which the output would replace with {}", noun_of(*held),
                     noun_of(kind));
}

void OutputGuard::check(const std::string& path, FileKind kind) const {
  if (const auto cause = objection(path, kind)) refuse_output(path, *cause);
}

void refuse_output(const std::string& path, const std::string& objection) {
  fail("{}: {}; give the output another name, or add --force", path, objection);
}

}  // namespace refprof
