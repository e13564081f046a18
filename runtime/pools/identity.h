// Tells which build a loaded module is.
#pragma once

#include <link.h>

#include "abi/plan_parser.h"

namespace refprof::pools {

dl_phdr_info loaded_program();
const char* file_of(const dl_phdr_info& loaded);

/// Computes what ElfFile::identity does, and reads the file only if it must.
class LoadedIdentity {
 public:
  explicit LoadedIdentity(const dl_phdr_info& loaded);
  /// `other` is hex digits in either case.
  bool equals(std::string_view other);

 private:
  const char* file_;
  std::array<char, kMaxIdentityDigits + 1> text_{};
};

}  // namespace refprof::pools
