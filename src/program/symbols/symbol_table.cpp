#include "program/symbols/symbol_table.h"

#include <gelf.h>

#include <tuple>

namespace refprof {
namespace {

struct SymbolLists {
  std::vector<Symbol> functions;
  std::vector<Symbol> variables;
};

void read_symbol_section(Elf* file, Elf_Scn* section, SymbolLists& lists) {
  GElf_Shdr header;
  if (!gelf_getshdr(section, &header)) return;
  if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) return;
  Elf_Data* data = elf_getdata(section, nullptr);
  GElf_Sym entry;
  for (int index = 0; gelf_getsym(data, index, &entry); ++index) {
    if (entry.st_size == 0 || entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS) continue;
    const char* text = elf_strptr(file, header.sh_link, entry.st_name);
    if (!text || !*text) continue;
    const std::string_view versioned_name = text;
    const Symbol symbol{.start = entry.st_value,
                        .end = entry.st_value + entry.st_size,
                        .name = versioned_name.substr(0, versioned_name.find('@')),
                        .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL};
    const int type = GELF_ST_TYPE(entry.st_info);
    if (type == STT_FUNC || type == STT_GNU_IFUNC) lists.functions.push_back(symbol);
    if (type == STT_OBJECT) lists.variables.push_back(symbol);
  }
}

RangeIndex<Symbol> index_public_aliases_first(std::vector<Symbol> symbols) {
  const auto rank = [](const Symbol& symbol) {
    return std::tuple(symbol.is_local, leading_underscores(symbol.name), symbol.name.size(),
                      symbol.name);
  };
  std::sort(symbols.begin(), symbols.end(), [&](const Symbol& a, const Symbol& b) {
    return a.start != b.start ? a.start < b.start : rank(a) < rank(b);
  });
  return RangeIndex<Symbol>(std::move(symbols));
}

}  // namespace

SymbolTable::SymbolTable(std::span<Elf* const> files) {
  SymbolLists lists;
  for (Elf* file : files) {
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section));) {
      read_symbol_section(file, section, lists);
    }
  }
  functions_ = index_public_aliases_first(std::move(lists.functions));
  variables_ = index_public_aliases_first(std::move(lists.variables));
}

}  // namespace refprof
