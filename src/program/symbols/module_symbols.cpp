// Takes names from the debug info where it has them, and else from the symbol table.
#include "program/symbols/module_symbols.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "base/lists.h"
#include "program/symbols/common_blocks.h"
#include "program/symbols/debug_info.h"
#include "program/symbols/die_names.h"
#include "program/symbols/inline_chains.h"
#include "program/symbols/readable_name.h"
#include "program/symbols/symbol_table.h"

namespace refprof {
namespace {

/// The size of the sections that were decompressed, and of the symbols, which are copied into a
/// table.
size_t unpacked_bytes(const ElfFile& elf) {
  const std::string_view file = elf.bytes();
  size_t bytes = 0;
  for (const ElfSection& section : elf.sections()) {
    const Elf_Data* data = elf_rawdata(section.handle, nullptr);
    if (data == nullptr || data->d_buf == nullptr) continue;
    const bool is_mapped =
        static_cast<size_t>(static_cast<char*>(data->d_buf) - file.data()) < file.size();
    if (!is_mapped || data->d_type == ELF_T_SYM) bytes += data->d_size;
  }
  return bytes;
}

}  // namespace

struct ModuleSymbols::Tables {
  Tables(ElfFile file, const std::filesystem::path& path)
      : info(std::move(file), path), symbols(info.elf_files()) {
    for (const ElfFile* elf : info.elf_files()) bytes += unpacked_bytes(*elf);
  }

  const std::string& name_of(const Symbol& symbol) {
    const auto [entry, is_new] = symbol_names.try_emplace(&symbol);
    if (is_new) entry->second = readable_symbol(symbol.name);
    return entry->second;
  }

  /// Takes the real function's name from its symbol where the debug info has none, or has only
  /// the internal name of a public function (__libc_malloc for malloc).
  void name_real_function(InlineChain& chain, uint64_t offset) {
    const Symbol* symbol = symbols.function_at(offset);
    if (!symbol) return;
    if (chain.empty()) chain.emplace_back();
    std::string& name = chain.back().function;
    if (name.empty() || leading_underscores(symbol->name) < leading_underscores(name)) {
      name = name_of(*symbol);
    }
  }

  size_t bytes = 0;
  DebugInfo info;
  SymbolTable symbols;
  DieNames die_names;
  std::optional<CommonBlocks> common_blocks;
  absl::flat_hash_map<const Symbol*, std::string> symbol_names;
};

ModuleSymbols::ModuleSymbols(const std::filesystem::path& path, const std::string& identity) {
  if (std::optional<ElfFile> file = ElfFile::open_build(path, identity)) {
    tables_ = std::make_unique<Tables>(std::move(*file), path);
  }
}

ModuleSymbols::~ModuleSymbols() = default;

std::vector<InlineChain> ModuleSymbols::locate(std::span<const uint64_t> offsets) {
  std::vector<InlineChain> chains(offsets.size());
  if (!tables_) return chains;
  absl::flat_hash_map<const DebugUnit*, std::vector<size_t>> positions_by_unit;
  for (size_t i = 0; i < offsets.size(); ++i) {
    if (const DebugUnit* unit = tables_->info.unit_at(offsets[i]))
      positions_by_unit[unit].push_back(i);
  }
  for (auto& [unit, positions] : positions_by_unit) {
    const auto offset_at = [&](size_t position) { return offsets[position]; };
    std::ranges::sort(positions, {}, offset_at);
    auto found = inline_chains(*unit, mapped(positions, offset_at), tables_->die_names);
    for (size_t i = 0; i < found.size(); ++i) chains[positions[i]] = std::move(found[i]);
  }
  for (size_t i = 0; i < chains.size(); ++i) tables_->name_real_function(chains[i], offsets[i]);
  return chains;
}

size_t ModuleSymbols::memory_bytes() const {
  return tables_ ? tables_->bytes + tables_->info.copied_bytes() : 0;
}

std::optional<Variable> ModuleSymbols::variable_at(uint64_t offset) {
  const Symbol* symbol = tables_ ? tables_->symbols.variables().find(offset) : nullptr;
  if (!symbol) return std::nullopt;
  if (may_be_common_block(*symbol)) {
    if (!tables_->common_blocks) tables_->common_blocks.emplace(tables_->info);
    if (auto part = tables_->common_blocks->variable_at(*symbol, offset)) return part;
  }
  return Variable{tables_->name_of(*symbol), symbol->start, symbol->end - symbol->start};
}

bool ModuleSymbols::has_variable_in(uint64_t start, uint64_t end) const {
  return tables_ && tables_->symbols.variables().overlaps(start, end);
}

bool ModuleSymbols::has_inner_variable(uint64_t start, uint64_t end) const {
  return tables_ && tables_->symbols.variables().has_part_in(start, end);
}

}  // namespace refprof
