// Why the library cannot be preloaded into a program. `run` asks before it starts one, and so does
// the library itself, in the child of a `vfork` too. So nothing here allocates.
#pragma once

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>
#include <span>

#include "abi/file_bytes.h"
#include "abi/privileges.h"

namespace refprof::pools {

/// The parts of an x86-64 ELF file that the kernel and the loader read. Damaged parts are empty.
class ProgramFile {
 public:
  explicit ProgramFile(std::string_view bytes) : bytes_(bytes) {
    const std::span<const Elf64_Ehdr> header = array_at<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
    if (header.empty() || header[0].e_ident[EI_CLASS] != ELFCLASS64 ||
        header[0].e_machine != EM_X86_64) {
      return;
    }
    type_ = header[0].e_type;
    segments_ = array_at<Elf64_Phdr>(header[0].e_phoff, header[0].e_phnum * sizeof(Elf64_Phdr));
    sections_ = array_at<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  }

  bool is_x86_64() const { return type_ != ET_NONE; }
  bool is_whole() const { return !segments_.empty(); }
  /// The path of the dynamic loader, or null if the file names none.
  const char* loader() const {
    const std::span<const char> path = segment<char>(PT_INTERP);
    return !path.empty() && path.back() == '\0' ? path.data() : nullptr;
  }
  /// A loader can be run too, with the program as its argument.
  bool is_library() const { return type_ == ET_DYN && (dynamic_value(DT_FLAGS_1) & DF_1_PIE) == 0; }
  /// The names of its dynamic symbols, their versions and its libraries, with a zero after each.
  std::string_view names() const {
    const uint64_t address = dynamic_value(DT_STRTAB);
    for (const Elf64_Phdr& it : segments_) {
      if (it.p_type != PT_LOAD || address - it.p_vaddr >= it.p_filesz) continue;
      const auto text = array_at<char>(address - it.p_vaddr + it.p_offset, dynamic_value(DT_STRSZ));
      return {text.data(), text.size()};
    }
    return {};
  }
  bool defines_malloc() const {
    using namespace std::string_view_literals;
    const auto table = std::ranges::find(sections_, SHT_DYNSYM, &Elf64_Shdr::sh_type);
    if (table == sections_.end()) return false;
    const auto is_malloc = [text = names()](const Elf64_Sym& symbol) {
      std::string_view name = text;
      name.remove_prefix(std::min<size_t>(symbol.st_name, name.size()));
      return symbol.st_shndx != SHN_UNDEF && name.starts_with("malloc\0"sv);
    };
    return std::ranges::any_of(array_at<Elf64_Sym>(table->sh_offset, table->sh_size), is_malloc);
  }

 private:
  template <typename Item>
  std::span<const Item> array_at(uint64_t offset, uint64_t size_bytes) const {
    if (offset > bytes_.size() || size_bytes > bytes_.size() - offset) return {};
    return {reinterpret_cast<const Item*>(bytes_.data() + offset), size_bytes / sizeof(Item)};
  }
  template <typename Item>
  std::span<const Item> segment(uint32_t type) const {
    const auto it = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
    if (it == segments_.end()) return {};
    return array_at<Item>(it->p_offset, it->p_filesz);
  }
  uint64_t dynamic_value(int64_t tag) const {
    const std::span<const Elf64_Dyn> entries = segment<Elf64_Dyn>(PT_DYNAMIC);
    const auto it = std::ranges::find(entries, tag, &Elf64_Dyn::d_tag);
    return it != entries.end() ? it->d_un.d_val : 0;
  }

  std::string_view bytes_;
  uint16_t type_ = ET_NONE;
  std::span<const Elf64_Phdr> segments_;
  std::span<const Elf64_Shdr> sections_;
};

class Obstacle {
 public:
  enum class Kind { other_machine, static_link, privileges, other_c_library, old_glibc, sanitizer };

  /// Finds the obstacle of the program in `file`, or of its interpreter if it is a script.
  /// `preloads` is the value of LD_PRELOAD. If the file is the loader, its `arguments` name the
  /// program. Returns nothing if there is no obstacle or the file cannot be read.
  static std::optional<Obstacle> find(const char* file, std::string_view preloads,
                                      const char* const* arguments = nullptr) {
    Obstacle obstacle;
    for (int depth = 0; depth <= kMaxNestedScripts; ++depth) {
      const FileBytes content(file);
      if (content.bytes().starts_with(ELFMAG)) {
        const ProgramFile program(content.bytes());
        std::optional<Kind> kind = kind_in(file, program, preloads);
        if (!kind && depth == 0 && program.is_library() && program.loader() == nullptr) {
          const char* loaded = program_for_loader(arguments);
          if (loaded != nullptr &&
              has_sanitizer(ProgramFile(FileBytes(loaded).bytes()), preloads)) {
            kind = Kind::sanitizer;
          }
        }
        if (!kind) break;
        obstacle.kind_ = *kind;
        return obstacle;
      }
      if (!obstacle.read_interpreter(content.bytes())) break;
      file = obstacle.interpreter_.data();
    }
    return std::nullopt;
  }

  Kind kind() const { return kind_; }
  /// Null unless the file is a script.
  const char* interpreter() const {
    return interpreter_[0] != '\0' ? interpreter_.data() : nullptr;
  }
  /// Whether LD_PRELOAD does the program no harm.
  bool ignores_preloads() const { return kind_ == Kind::static_link || kind_ == Kind::privileges; }

  /// A sentence without its full stop. `name` is what the user calls the file.
  std::array<char, 1024> describe(const char* name) const {
    static constexpr std::array kCauses{"is not an x86-64 program",
                                        "is statically linked",
                                        "is a setuid, setgid or setcap program",
                                        "uses another C library than glibc",
                                        "uses a glibc older than 2.35",
                                        "runs with a sanitizer's allocator"};
    std::array<char, 1024> text{};
    std::snprintf(text.data(), text.size(), "%.600s%s%s %s, so the pools cannot be loaded into it",
                  name, interpreter_[0] != '\0' ? ": its interpreter " : "", interpreter_.data(),
                  kCauses[static_cast<size_t>(kind_)]);
    return text;
  }

 private:
  // Linux's limits for scripts.
  static constexpr int kMaxNestedScripts = 5;
  static constexpr size_t kScriptLineBytes = 256;

  static bool has(std::string_view text, std::string_view part) {
    return !text.empty() && memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
  }

  static bool names_sanitizer(std::string_view text) {
    static constexpr std::array kMarks{"libasan.so", "libtsan.so", "liblsan.so", "libclang_rt.asan",
                                       "libclang_rt.tsan"};
    return std::ranges::any_of(kMarks, [&](const char* mark) { return has(text, mark); });
  }

  static bool has_sanitizer(const ProgramFile& program, std::string_view preloads) {
    return names_sanitizer(program.names()) || names_sanitizer(preloads) ||
           (has(program.names(), "__sanitizer_") && program.defines_malloc());
  }

  /// The first argument after the options of glibc's loader, or null.
  static const char* program_for_loader(const char* const* arguments) {
    static constexpr std::array kOptionsWithValues{"--library-path",
                                                   "--glibc-hwcaps-prepend",
                                                   "--glibc-hwcaps-mask",
                                                   "--inhibit-rpath",
                                                   "--audit",
                                                   "--preload",
                                                   "--argv0"};
    if (arguments == nullptr || *arguments == nullptr) return nullptr;
    for (bool is_value = false; *++arguments != nullptr;) {
      const std::string_view word = *arguments;
      if (!is_value && !word.starts_with("--")) break;
      is_value = !is_value && std::ranges::count(kOptionsWithValues, word) > 0;
    }
    return *arguments;
  }

  static std::optional<Kind> kind_of_loader(const ProgramFile& loader) {
    if (!loader.is_whole() || has(loader.names(), "GLIBC_2.35")) return std::nullopt;
    return has(loader.names(), "GLIBC_PRIVATE") ? Kind::old_glibc : Kind::other_c_library;
  }

  static std::optional<Kind> kind_in(const char* file, const ProgramFile& program,
                                     std::string_view preloads) {
    if (!program.is_x86_64()) return Kind::other_machine;
    if (!program.is_whole()) return std::nullopt;
    if (program.loader() == nullptr) {
      return program.is_library() ? kind_of_loader(program) : Kind::static_link;
    }
    if (const auto kind = kind_of_loader(ProgramFile(FileBytes(program.loader()).bytes()))) {
      return kind;
    }
    if (has_sanitizer(program, preloads)) return Kind::sanitizer;
    return is_privileged(file) ? std::optional(Kind::privileges) : std::nullopt;
  }

  bool read_interpreter(std::string_view script) {
    if (!script.starts_with("#!")) return false;
    std::string_view line(script.data(), std::min(script.size(), kScriptLineBytes));
    line.remove_prefix(std::min(line.find_first_not_of(" \t", 2), line.size()));
    interpreter_ = {};
    std::copy_n(line.data(), std::min(line.find_first_of(" \t\n"), line.size()),
                interpreter_.data());
    return true;
  }

  Kind kind_ = Kind::other_machine;
  /// Empty unless the file is a script.
  std::array<char, kScriptLineBytes> interpreter_{};
};

}  // namespace refprof::pools
