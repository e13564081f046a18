// SPDX-License-Identifier: GPL-2.0-or-later
// Replacements for functions of Valgrind's core, put in place by the linker's --wrap.
#include <elf.h>

#include "core.h"

/// Line tables are of no use here, take most of the start-up time, and kill Valgrind 3.19 when
/// they are clang's DWARF 5.
void __wrap_vgModuleLocal_read_debuginfo_dwarf3(void) {}

void __real_vgModuleLocal_img_get(void* target, void* image, ULong offset, SizeT size);
Bool vgModuleLocal_img_valid(void* image, ULong offset, SizeT size);

/// Valgrind 3.19 reads neither the symbols nor the unwinding tables of a file that has a section
/// compressed with zstd. It passes over such a section if its header has no name.
void __wrap_vgModuleLocal_img_get(void* target, void* image, ULong offset, SizeT size) {
  __real_vgModuleLocal_img_get(target, image, offset, size);
  Elf64_Shdr* section = target;
  Elf64_Word compression = ELFCOMPRESS_ZLIB;
  if (size == sizeof *section && section->sh_type == SHT_PROGBITS &&
      (section->sh_flags & SHF_COMPRESSED) != 0 &&
      vgModuleLocal_img_valid(image, section->sh_offset, sizeof compression)) {
    __real_vgModuleLocal_img_get(&compression, image, section->sh_offset, sizeof compression);
  }
  if (compression != ELFCOMPRESS_ZLIB) section->sh_name = 0;
}

/// Checking each block's intermediate code twice takes a sixth of the time to translate it.
void __wrap_sanityCheckIRSB(void) {}

Bool __real_vgPlain_am_create_reservation(Addr start, SizeT size, ShrinkMode mode, SSizeT extra);

/// Valgrind leaves 8 MB for `brk`, after which malloc lays the heap out differently than it does
/// natively. That reservation is the only one that shrinks from below.
Bool __wrap_vgPlain_am_create_reservation(Addr start, SizeT size, ShrinkMode mode, SSizeT extra) {
  for (SizeT wanted = 1UL << 30; mode == SmLower && wanted > size; wanted /= 2) {
    if (__real_vgPlain_am_create_reservation(start, wanted, mode, extra)) return True;
  }
  return __real_vgPlain_am_create_reservation(start, size, mode, extra);
}
