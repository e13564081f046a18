// Prints a warning on standard error, without the program's streams or allocator.
#pragma once

namespace refprof::pools {

[[gnu::format(printf, 1, 2)]] void print_warning(const char* format, ...);

}  // namespace refprof::pools
