// What the supervisor needs of an ELF file: where its hooks are, and how to unwind its code.
#pragma once

#include <elfutils/libdw.h>

#include <map>

#include "abi/agent_calls.h"
#include "abi/supervision.h"
#include "program/symbols/elf_file.h"

namespace refprof::native {

struct HookPlace {
  Hook hook{};
  /// The bytes that its detour displaces; none if it can have no detour.
  std::string displaced;
};

/// Addresses are ELF virtual addresses.
class ModuleFile {
 public:
  /// Null if it cannot be read or is not ELF.
  static std::shared_ptr<ModuleFile> open(const std::string& path, bool is_executable,
                                          const Order& order);

  const ElfImage& image() const { return image_; }
  /// The address of the executable page at this offset in the file, if there is one.
  std::optional<uint64_t> code_address_of(uint64_t file_offset) const;
  const std::map<uint64_t, HookPlace>& hooks() const { return hooks_; }
  /// The RingFlag for each kind of function that it has.
  uint64_t found_flags() const { return found_flags_; }
  /// The kernel restarts some of its code after a preemption, which it would not do for a copy.
  bool has_restartable_sequences() const { return has_restartable_sequences_; }
  FrameRule frame_rule_at(uint64_t address);

  ModuleFile(ElfFile file, ElfImage image) : file_(std::move(file)), image_(std::move(image)) {}

 private:
  void find_functions(const std::vector<ElfSymbol>& symbols, bool is_executable,
                      const Order& order);
  /// For annotations and restartable sequences.
  void search_code();
  void find_restartable_sequences(uint64_t address, std::string_view code);

  ElfFile file_;
  ElfImage image_;
  std::map<uint64_t, HookPlace> hooks_;
  uint64_t found_flags_ = 0;
  bool has_restartable_sequences_ = false;
  bool has_debug_frames_ = false;
  std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> frames_{nullptr, dwarf_cfi_end};
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
};

/// For code without call frame information.
inline constexpr FrameRule kByFramePointer{16, -16, FrameRule::kFramePointer};

/// Whether a symbol names the function that the user wrote as `wanted`: see docs/recorder.md.
bool names_function(std::string_view symbol, std::string_view wanted);

}  // namespace refprof::native
