// Tells whether a program gains privileges, which rules out both recording and preloading.
#pragma once

#include <sys/stat.h>
#include <sys/xattr.h>

namespace refprof {

/// Whether the program is setuid, setgid or setcap.
inline bool is_privileged(const char* file) {
  struct stat status {};
  return (stat(file, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)) != 0) ||
         getxattr(file, "security.capability", nullptr, 0) >= 0;
}

}  // namespace refprof
