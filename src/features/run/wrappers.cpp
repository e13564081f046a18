// Looks for signs of `exec` in the imports, in the names of a Go program and in the machine code.
#include "features/run/pooled_command.h"

#include <algorithm>
#include <array>

#include "program/symbols/elf_file.h"

namespace refprof {
namespace {

bool imports_a_starter(const ElfFile& file) {
  static constexpr std::array kStarters{"execl",  "execv", "fexecve", "posix_spawn",
                                        "system", "popen", "syscall"};
  return std::ranges::any_of(file.imports(), [](std::string_view name) {
    return std::ranges::any_of(kStarters, [&](const char* it) { return name.starts_with(it); });
  });
}

/// Go keeps the names of the functions that a program uses, even in a stripped one.
bool has_a_starter_of_go(const ElfFile& file) {
  const auto has = [&](std::string_view it) { return file.bytes().find(it) != it.npos; };
  return has("\xff Go buildinf:") && (has("syscall.forkExec") || has("syscall.Exec"));
}

/// Whether the number of `execve` or `execveat` goes into eax or rax shortly before a `syscall`.
bool has_bare_exec(std::string_view code) {
  using namespace std::string_view_literals;
  constexpr std::string_view kSyscall = "\x0f\x05";
  constexpr size_t kNearBytes = 64;
  for (size_t at = code.find(kSyscall); at != code.npos; at = code.find(kSyscall, at + 1)) {
    const size_t start = at - std::min(at, kNearBytes);
    const std::string_view before = code.substr(start, at - start);
    for (const std::string_view move : {"\xb8\x3b\0\0\0"sv, "\xb8\x42\x01\0\0"sv,
                                        "\xc7\xc0\x3b\0\0\0"sv, "\xc7\xc0\x42\x01\0\0"sv}) {
      if (before.find(move) != before.npos) return true;
    }
  }
  return false;
}

}  // namespace

bool can_start_programs(const std::filesystem::path& program) {
  const std::optional<ElfFile> file = ElfFile::open(program);
  return !file || imports_a_starter(*file) || has_a_starter_of_go(*file) ||
         std::ranges::any_of(file->segments(), [&](const GElf_Phdr& it) {
           return it.p_type == PT_LOAD && (it.p_flags & PF_X) != 0 &&
                  has_bare_exec(file->bytes_at(it.p_vaddr));
         });
}

}  // namespace refprof
