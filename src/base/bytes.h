// Views values as bytes, and hashes and compresses bytes.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace refprof {

template <typename T>
std::string_view bytes_of(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

template <typename T>
std::string_view bytes_of(const T& item) {
  return bytes_of(std::span<const T>(&item, 1));
}

/// Reads a little-endian value from any alignment.
template <typename T>
T load(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// XXH3, which is the same on every machine and in every release.
uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0);

/// One zstd frame.
std::string compress(std::string_view bytes, int level);

/// Fails, without naming a file, if the frame is damaged or holds more than `limit_bytes`.
std::string decompress(std::string_view frame, size_t limit_bytes);

}  // namespace refprof
