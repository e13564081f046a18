#pragma once

// The preloaded library uses this too, so it needs only the C library.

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
