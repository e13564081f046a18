// Formats the line on the stack, and writes it to the descriptor.
#include "pools/warning.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "abi/settings.h"

namespace refprof::pools {

void print_warning(const char* format, ...) {
  std::array<char, PIPE_BUF> line{};
  char* const text = std::ranges::copy(kWarningPrefix, line.data()).out;
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, line.end() - text, format, arguments);
  va_end(arguments);
  char* const end = text + std::strlen(text);
  std::replace_if(
      text, end, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, '?');
  *end = '\n';
  // A library that stands in for `write` may not be ready.
  syscall(SYS_write, STDERR_FILENO, line.data(), end + 1 - line.data());
}

}  // namespace refprof::pools
