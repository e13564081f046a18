// An ELF file mapped into memory, with its segments, sections and symbols.
#pragma once

#include <gelf.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace refprof {

struct ElfSection : GElf_Shdr {
  std::string_view name;
  Elf_Scn* handle = nullptr;
  Elf_Data* data() const { return elf_getdata(handle, nullptr); }
};

struct ElfSymbol : GElf_Sym {
  /// A null character follows it.
  std::string_view name;
  bool is_defined() const { return st_shndx != SHN_UNDEF; }
};

/// The views and pointers that it returns stay valid as long as it lives, even if it is moved.
class ElfFile {
 public:
  /// Nothing if the file cannot be read or is not ELF.
  static std::optional<ElfFile> open(const std::filesystem::path& path);
  /// Like `open`, but also nothing if the file is no longer the build that has this identity.
  static std::optional<ElfFile> open_build(const std::filesystem::path& path,
                                           std::string_view identity);

  Elf* get() const { return elf_.get(); }
  std::string_view bytes() const;
  std::vector<GElf_Phdr> segments() const;
  std::vector<ElfSection> sections() const;
  /// All entries of the tables of these types, SHT_SYMTAB or SHT_DYNSYM, in the file's order.
  std::vector<ElfSymbol> symbols(const std::set<uint32_t>& table_types) const;
  /// The bytes from an ELF virtual address to the end of its segment; empty if the file has none.
  std::string_view bytes_at(uint64_t address) const;
  /// The names that it defines for the dynamic loader, and those that it needs from it.
  std::set<std::string_view> exports() const { return dynamic_names(true); }
  std::set<std::string_view> imports() const { return dynamic_names(false); }
  /// In hex; empty if it has none.
  std::string build_id() const;
  /// The build-id, else a hash of the file.
  std::string identity() const;

 private:
  explicit ElfFile(Elf* elf) : elf_(elf, elf_end) {}
  std::string_view text_at(size_t string_table, size_t offset) const;
  std::set<std::string_view> dynamic_names(bool defined) const;

  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

/// The facts about a file that need no symbols. They outlive its mapping.
struct ElfImage {
  /// The build-id in hex, else a hash of the file.
  std::string identity;
  uint64_t file_bytes = 0;
  /// The ELF virtual addresses that its loadable segments span, .bss included.
  uint64_t lowest_address = 0;
  uint64_t end_address = 0;
  /// The file names a dynamic loader, as static programs and most libraries do not.
  bool has_interpreter = false;
  bool is_x86_64 = false;
  /// The file has the note that REFPROF_START leaves.
  bool has_start_annotation = false;
};

/// Nothing if the file cannot be read or is not ELF.
std::optional<ElfImage> read_elf_image(const std::filesystem::path& path);

}  // namespace refprof
