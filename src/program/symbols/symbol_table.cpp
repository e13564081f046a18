// Sorts the symbols by address, with the public names of a place before its internal ones.
#include "program/symbols/symbol_table.h"

#include <tuple>

namespace refprof {
namespace {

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

SymbolTable::SymbolTable(const std::vector<const ElfFile*>& files) {
  std::vector<Symbol> functions;
  std::vector<Symbol> variables;
  for (const ElfFile* file : files) {
    for (const ElfSymbol& entry : file->symbols({SHT_SYMTAB, SHT_DYNSYM})) {
      const bool has_place = entry.st_size != 0 && entry.is_defined() && entry.st_shndx != SHN_ABS;
      if (!has_place || entry.name.empty()) continue;
      const Symbol symbol{.start = entry.st_value,
                          .end = entry.st_value + entry.st_size,
                          .name = entry.name.substr(0, entry.name.find('@')),
                          .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL};
      const int type = GELF_ST_TYPE(entry.st_info);
      if (type == STT_FUNC || type == STT_GNU_IFUNC) functions.push_back(symbol);
      if (type == STT_OBJECT) variables.push_back(symbol);
    }
  }
  functions_ = index_public_aliases_first(std::move(functions));
  variables_ = index_public_aliases_first(std::move(variables));
}

}  // namespace refprof
