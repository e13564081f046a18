// Replaces only the two operators that the standard's other unaligned forms call. Its blocks have
// headers, so a call that goes around it ends the program.
#include <cstdlib>
#include <new>

namespace {
constexpr long kMark = 0x5eed;
}

void* operator new(size_t bytes) {
  auto* header = static_cast<long*>(std::malloc(bytes + 2 * sizeof(long)));
  if (header == nullptr) throw std::bad_alloc();
  *header = kMark;
  return header + 2;
}

void operator delete(void* block) noexcept {
  if (block == nullptr) return;
  long* header = static_cast<long*>(block) - 2;
  if (*header != kMark) std::abort();
  std::free(header);
}
