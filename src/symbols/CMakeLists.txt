refprof_library(symbols
  SOURCES assembled_elf.cpp common_blocks.cpp debug_files.cpp debug_info.cpp debug_sections.cpp
          die.cpp die_names.cpp dwarf_package.cpp elf_file.cpp elf_image.cpp inline_chains.cpp
          module_symbols.cpp readable_name.cpp split_dwarf.cpp symbol_table.cpp
  LINKS refprof_base absl::node_hash_map PkgConfig::libdw ZLIB::ZLIB ${IBERTY_LIBRARY})
