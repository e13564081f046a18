#include "analysis/grammar/page_buffer.h"

#include <sys/mman.h>

#include "base/error.h"
#include "base/numbers.h"

namespace refprof {
namespace {

constexpr size_t kSmallPageBytes = 4096;
constexpr size_t kHugePageBytes = size_t{2} << 20;

}  // namespace

PageBuffer::PageBuffer(size_t min_bytes) {
  const size_t bytes = round_up(min_bytes, kSmallPageBytes);
  adopt(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes);
}

PageBuffer::~PageBuffer() {
  if (data_ != nullptr) munmap(data_, bytes_);
}

void PageBuffer::grow() {
  size_t bytes = round_up(bytes_ + bytes_ / 4, kSmallPageBytes);
  // The kernel aligns a mapping for huge pages only if it is a whole number of them.
  if (bytes - bytes_ >= kHugePageBytes) bytes -= bytes % kHugePageBytes;
  adopt(mremap(data_, bytes_, bytes, MREMAP_MAYMOVE), bytes);
}

void PageBuffer::adopt(void* mapping, size_t bytes) {
  if (mapping == MAP_FAILED) {
    fail_with_errno("cannot get {} bytes for the grammar (analyse fewer references)", bytes);
  }
  data_ = mapping;
  bytes_ = bytes;
  madvise(data_, bytes_, MADV_HUGEPAGE);
}

}  // namespace refprof
