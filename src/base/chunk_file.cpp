// Writes and checks the header, checksums and size of each chunk.
#include "base/chunk_file.h"

#include "base/bytes.h"
#include "base/error.h"

namespace refprof {

namespace {

constexpr uint32_t kLastChunk = 1U << 31;
constexpr int kChunkLevel = 1;

struct ChunkHeader {
  uint32_t size_word;
  uint32_t size_hash;
  uint64_t frame_hash;
};

uint32_t hash_size_word(uint32_t word, uint64_t chunk) {
  return static_cast<uint32_t>(hash_bytes(bytes_of(word), chunk));
}

}  // namespace

ChunkWriter::ChunkWriter(File& file, const ChunkFormat& format) : file_(file) {
  file_.write(std::string(format.magic).append(bytes_of(format.version)));
}

void ChunkWriter::write(std::string_view payload, bool last) {
  ++chunks_;
  const std::string frame = compress(payload, kChunkLevel);
  const uint32_t word = static_cast<uint32_t>(frame.size()) | (last ? kLastChunk : 0);
  file_.write(
      bytes_of(ChunkHeader{word, hash_size_word(word, chunks_), hash_bytes(frame, chunks_)}));
  file_.write(frame);
}

ChunkReader::ChunkReader(Input& input, const ChunkFormat& format)
    : input_(input), format_(format), next_start_(kMagicBytes + sizeof format.version) {
  const std::string start = input.read(next_start_);
  if (start.empty()) fail("{}: the file is empty, not a {}", input.name(), format.noun);
  const std::string_view magic = std::string_view(start).substr(0, kMagicBytes);
  if (!format.magic.starts_with(magic)) {
    if (magic == kTraceFormat.magic) {
      fail("{}: this is a trace, not a profile; make one with `refprof analyze`", input.name());
    }
    if (magic == kProfileFormat.magic) {
      fail("{}: this is a profile, not a trace; keep a trace with `refprof record --trace`",
           input.name());
    }
    fail("{}: byte 0: this is not a refprof {}", input.name(), format.noun);
  }
  if (start.size() < next_start_) {
    fail("{}: byte {}: the {} is cut short in its header", input.name(), start.size(), format.noun);
  }
  const auto version = load<uint32_t>(&start[kMagicBytes]);
  if (version == 0) fail("{}: byte 8: the {} is damaged: version 0", input.name(), format.noun);
  if (version > format.version) {
    fail("{}: the {} has format version {}, and this refprof reads up to {}; upgrade refprof",
         input.name(), format.noun, version, format.version);
  }
}

std::optional<std::string> ChunkReader::read() {
  ++chunks_;
  chunk_start_ = next_start_;
  const std::string header_bytes = input_.read(sizeof(ChunkHeader));
  if (header_bytes.size() < sizeof(ChunkHeader)) return std::nullopt;
  const auto header = load<ChunkHeader>(header_bytes.data());
  if (header.size_hash != hash_size_word(header.size_word, chunks_)) {
    fail_damaged("its header fails the checksum");
  }
  const size_t size = header.size_word & ~kLastChunk;
  if (size > format_.limit_bytes) {
    fail_damaged(fmt::format("it has {} bytes, and the limit is {}", size, format_.limit_bytes));
  }
  const std::string frame = input_.read(size);
  if (frame.size() < size) return std::nullopt;
  if (header.frame_hash != hash_bytes(frame, chunks_)) fail_damaged("it fails the checksum");
  next_start_ += sizeof header + size;
  finished_ = (header.size_word & kLastChunk) != 0;
  if (finished_ && !input_.read(1).empty()) fail_damaged("bytes follow the end mark");
  try {
    std::string payload = decompress(frame, format_.limit_bytes);
    unpacked_bytes_ += payload.size();
    if (format_.max_growth != 0 &&
        unpacked_bytes_ > format_.limit_bytes + format_.max_growth * next_start_) {
      fail("it unpacks to more than {} times its size, which is the limit", format_.max_growth);
    }
    return payload;
  } catch (const Error& error) {
    fail_damaged(error.what());
  }
}

std::string ChunkReader::place() const {
  return fmt::format("chunk {} (byte {})", chunks_, chunk_start_);
}

void ChunkReader::fail_damaged(std::string_view cause) const {
  fail("{}: {}: the {} is damaged: {}; copy or record it again", input_.name(), place(),
       format_.noun, cause);
}

}  // namespace refprof
