// Calls xxHash and zstd.
#include "base/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zstd.h>

#include "base/error.h"

namespace refprof {

uint64_t hash_bytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string compress(std::string_view bytes, int level) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), level);
  if (ZSTD_isError(size) != 0) fail("cannot compress: {}", ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::string decompress(std::string_view frame, size_t limit_bytes) {
  const uint64_t stated_bytes = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (stated_bytes >= ZSTD_CONTENTSIZE_ERROR) fail("it is not a zstd frame with a size");
  if (stated_bytes > limit_bytes) {
    fail("it holds {} bytes, and the limit is {}", stated_bytes, limit_bytes);
  }
  std::string bytes(stated_bytes, '\0');
  const size_t size = ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size());
  if (ZSTD_isError(size) != 0) fail("zstd says: {}", ZSTD_getErrorName(size));
  return bytes;
}

}  // namespace refprof
