// The container of traces and profiles. All numbers are little-endian.
//   file:  8 bytes of magic, u32 version, chunks
//   chunk: u32 frame size (top bit: the last chunk), u32 hash of that word,
//          u64 hash of the frame, a zstd frame
// Both hashes are seeded with the chunk's number, so a lost or moved chunk shows. The size has its
// own hash so that damage to it is not taken for a file that was cut short.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"

namespace refprof {

struct ChunkFormat {
  /// For messages: "trace" or "profile".
  std::string_view noun;
  std::string_view magic;
  uint32_t version;
  /// The largest size of one chunk, compressed or not.
  size_t limit_bytes;
  /// Bounds a file that is held in memory: it may unpack to `limit_bytes` plus this many times its
  /// size. 0 sets no bound.
  uint64_t max_growth = 0;
};

inline constexpr size_t kMagicBytes = 8;
inline constexpr ChunkFormat kTraceFormat{"trace", "REFPROFT", 2, 16 << 20};
inline constexpr ChunkFormat kProfileFormat{"profile", "REFPROFP", 2, 4 << 20, 200};

class ChunkWriter {
 public:
  ChunkWriter(File& file, const ChunkFormat& format);
  void write(std::string_view payload, bool last);

 private:
  File& file_;
  uint64_t chunks_ = 0;
};

class ChunkReader {
 public:
  /// Fails if the file has another format or a newer version.
  ChunkReader(Input& input, const ChunkFormat& format);

  /// Nothing if the file was cut short. Fails if the chunk is damaged.
  std::optional<std::string> read();
  /// The chunk just read was the last.
  bool finished() const { return finished_; }
  uint64_t bytes_read() const { return next_start_; }
  /// "chunk 3 (byte 1234)", of the latest read.
  std::string place() const;
  [[noreturn]] void fail_damaged(std::string_view cause) const;

 private:
  Input& input_;
  ChunkFormat format_;
  uint64_t chunks_ = 0;
  uint64_t chunk_start_ = 0;
  uint64_t next_start_ = 0;
  uint64_t unpacked_bytes_ = 0;
  bool finished_ = false;
};

}  // namespace refprof
