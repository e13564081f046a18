// Checks a program, and the interpreters of a script, before a recorder is started.
#include <absl/strings/str_split.h>
#include <unistd.h>

#include "abi/privileges.h"
#include "base/error.h"
#include "base/programs.h"
#include "input/record/record.h"
#include "program/symbols/elf_file.h"

namespace refprof {
namespace {

// Linux's limits for scripts.
constexpr size_t kScriptLineBytes = 256;
constexpr int kMaxNestedInterpreters = 4;

void check_file(const std::filesystem::path& file, const std::string& label,
                const std::filesystem::path& working_folder, int depth) {
  require_executable(file, label);
  if (access(file.c_str(), R_OK) != 0) fail("{}: cannot record: it is not readable", label);
  if (is_privileged(file.c_str())) {
    fail("{}: cannot record a setuid, setgid or setcap program; record a plain copy of it", label);
  }
  const std::string head = File::open(file).read(kScriptLineBytes);
  if (head.starts_with("#!")) {
    const std::vector<std::string> words = absl::StrSplit(
        head.substr(2, head.find('\n') - 2), absl::ByAnyChar(" \t"), absl::SkipEmpty());
    if (words.empty()) return;
    if (depth > kMaxNestedInterpreters) fail("{}: cannot run: too many interpreters", label);
    check_file(working_folder / words[0], fmt::format("{}: interpreter {}", label, words[0]),
               working_folder, depth + 1);
  } else if (head.find('\0') != std::string::npos) {
    // A text file goes to /bin/sh, as in a shell.
    const std::optional<ElfImage> image = read_elf_image(file);
    if (!image || !image->is_x86_64) fail("{}: cannot record: not an x86-64 Linux program", label);
  }
}

}  // namespace

void check_program(const Command& command) {
  if (command.arguments.empty() || command.arguments[0].empty()) fail("no program to record");
  const std::filesystem::path folder = command.folder.empty() ? "." : command.folder;
  if (access((folder / ".").c_str(), X_OK) != 0) {
    fail_with_errno("{}: cannot run a program in this folder", folder.string());
  }
  const std::string& name = command.arguments[0];
  const bool is_path = name.find('/') != std::string::npos;
  const std::filesystem::path file = find_program(command);
  check_file(file, is_path ? name : file.string(), folder, 0);
}

}  // namespace refprof
