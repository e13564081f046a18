#pragma once

#include <gelf.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace refprof {

/// An ELF file mapped into memory. What it returns by view or pointer lives as long as it does.
class ElfFile {
 public:
  /// Nothing if the file cannot be read or is not ELF.
  static std::optional<ElfFile> open(const std::filesystem::path& path);

  Elf* get() const { return elf_.get(); }
  std::string_view bytes() const;
  std::vector<GElf_Phdr> segments() const;
  /// From an ELF virtual address to the end of its segment's part in the file; empty if none.
  std::string_view bytes_at(uint64_t address) const;
  /// The names that it defines for the dynamic loader, and those that it needs from it.
  std::vector<std::string_view> exports() const { return dynamic_names(true); }
  std::vector<std::string_view> imports() const { return dynamic_names(false); }
  /// In hex; empty if it has none.
  std::string build_id() const;
  /// The build-id, else a hash of the file.
  std::string identity() const;

 private:
  explicit ElfFile(Elf* elf) : elf_(elf, elf_end) {}
  std::vector<std::string_view> dynamic_names(bool defined) const;

  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

}  // namespace refprof
