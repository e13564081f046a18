// Unpacks gzip, zlib, xz, zstd and lz4, each through its own library: libarchive neither checks
// gzip's checksum nor limits the window of xz.
#include "input/foreign/unpacked_input.h"

#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <span>

namespace refprof {

namespace {

constexpr int kMaxWindowBits = 27;
constexpr std::string_view kWindowTooLarge =
    "its compression window is past the limit of 128 MiB; unpack it into a pipe";

/// Any number of compressed streams, one after the other.
class CompressedInput : public ContainerInput {
 public:
  using ContainerInput::ContainerInput;

  std::string read(size_t size) final {
    std::string bytes(size, '\0');
    std::span<char> room = bytes;
    while (!room.empty() && !ended_) {
      if (unread_.empty()) unread_ = block_ = read_packed();
      const bool starved = unread_.empty();
      const size_t room_before = room.size();
      if (!starved || !at_boundary_) at_boundary_ = decode(unread_, room);
      ended_ = starved && room.size() == room_before;
    }
    is_cut_ = ended_ && !at_boundary_;
    bytes.resize(size - room.size());
    return bytes;
  }

 protected:
  /// Removes the bytes that it used from `in` and `out`. Returns whether the file may end here.
  virtual bool decode(std::string_view& in, std::span<char>& out) = 0;

  void refuse_damaged(std::string_view kind, std::string_view cause) const {
    refuse(fmt::format("the {} data is damaged ({}); copy the file again", kind, cause));
  }

 private:
  std::string block_;
  std::string_view unread_;
  bool at_boundary_ = false;
  bool ended_ = false;
};

/// Calls zlib or liblzma, whose streams have the same members.
template <typename Stream, typename Code>
auto run_stream(Stream& stream, std::string_view& in, std::span<char>& out, Code code) {
  stream.next_in = reinterpret_cast<const uint8_t*>(in.data());
  stream.avail_in = static_cast<unsigned>(in.size());
  stream.next_out = reinterpret_cast<uint8_t*>(out.data());
  stream.avail_out = static_cast<unsigned>(out.size());
  const auto status = code();
  in.remove_prefix(in.size() - stream.avail_in);
  out = out.last(stream.avail_out);
  return status;
}

/// gzip and zlib differ only in what surrounds the data.
class DeflateInput final : public CompressedInput {
 public:
  DeflateInput(Input& packed, std::string_view kind) : CompressedInput(packed), kind_(kind) {
    constexpr int kWithEitherHeader = 32;
    if (inflateInit2(&stream_, MAX_WBITS + kWithEitherHeader) != Z_OK) throw std::bad_alloc();
  }
  ~DeflateInput() override { inflateEnd(&stream_); }

 private:
  bool decode(std::string_view& in, std::span<char>& out) override {
    if (stream_.total_in == 0) {
      // As gzip does, allow zeros after a member.
      in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
      if (in.empty()) return true;
    }
    const int status = run_stream(stream_, in, out, [&] { return inflate(&stream_, Z_NO_FLUSH); });
    if (status == Z_STREAM_END) {
      inflateReset(&stream_);
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      refuse_damaged(kind_, stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    return status == Z_STREAM_END;
  }

  std::string_view kind_;
  z_stream stream_{};
};

class XzInput final : public CompressedInput {
 public:
  explicit XzInput(Input& packed) : CompressedInput(packed) {
    constexpr uint64_t kMemoryBytes = (1 << kMaxWindowBits) + (1 << 20);
    if (lzma_stream_decoder(&stream_, kMemoryBytes, LZMA_CONCATENATED) != LZMA_OK) {
      throw std::bad_alloc();
    }
  }
  ~XzInput() override { lzma_end(&stream_); }

 private:
  bool decode(std::string_view& in, std::span<char>& out) override {
    const lzma_action action = in.empty() ? LZMA_FINISH : LZMA_RUN;
    const lzma_ret status =
        run_stream(stream_, in, out, [&] { return lzma_code(&stream_, action); });
    if (status == LZMA_MEMLIMIT_ERROR) refuse(kWindowTooLarge);
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR) {
      refuse_damaged("xz", fmt::format("liblzma's error {}", static_cast<int>(status)));
    }
    return status == LZMA_STREAM_END;
  }

  lzma_stream stream_{};
};

class ZstdInput final : public CompressedInput {
 public:
  explicit ZstdInput(Input& packed) : CompressedInput(packed) {
    if (!context_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kMaxWindowBits);
  }

 private:
  bool decode(std::string_view& in, std::span<char>& out) override {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &target, &source);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
      refuse(kWindowTooLarge);
    }
    if (ZSTD_isError(status) != 0) refuse_damaged("zstd", ZSTD_getErrorName(status));
    in.remove_prefix(source.pos);
    out = out.subspan(target.pos);
    return status == 0;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Lz4Input final : public CompressedInput {
 public:
  explicit Lz4Input(Input& packed) : CompressedInput(packed) {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION)) != 0) {
      throw std::bad_alloc();
    }
  }
  ~Lz4Input() override { LZ4F_freeDecompressionContext(context_); }

 private:
  bool decode(std::string_view& in, std::span<char>& out) override {
    size_t used = in.size();
    size_t made = out.size();
    const size_t status = LZ4F_decompress(context_, out.data(), &made, in.data(), &used, nullptr);
    if (LZ4F_isError(status) != 0) refuse_damaged("lz4", LZ4F_getErrorName(status));
    in.remove_prefix(used);
    out = out.subspan(made);
    return status == 0;
  }

  LZ4F_dctx* context_ = nullptr;
};

bool is_zlib_start(std::string_view start) {
  // Its mark is only two bytes, which may also be text or a ChampSim record's PC, so the start has
  // to unpack as well.
  constexpr char kDeflateWithFullWindow = 0x78;
  if (start.size() < 2 || !start.starts_with(kDeflateWithFullWindow)) return false;
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  std::array<char, 256> unpacked{};
  std::span<char> room = unpacked;
  const int status = run_stream(stream, start, room, [&] { return inflate(&stream, Z_NO_FLUSH); });
  inflateEnd(&stream);
  return status == Z_OK || status == Z_STREAM_END;
}

/// Null unless the input starts like a compressed file or a zip.
std::unique_ptr<ContainerInput> open_container(PeekedInput& packed) {
  const std::string_view start = packed.start();
  if (start.starts_with("\x1f\x8b\x08")) return std::make_unique<DeflateInput>(packed, "gzip");
  if (is_zlib_start(start)) return std::make_unique<DeflateInput>(packed, "zlib");
  if (start.starts_with("\x04\x22\x4d\x18")) return std::make_unique<Lz4Input>(packed);
  if (start.starts_with("\3757zXZ")) return std::make_unique<XzInput>(packed);
  // pzstd begins with a skippable frame.
  if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18")) {
    return std::make_unique<ZstdInput>(packed);
  }
  return start.starts_with("PK\3\4") ? open_zip(packed) : nullptr;
}

}  // namespace

std::string ContainerInput::read_packed() {
  std::string block = packed_.read(kInputBlockBytes);
  packed_bytes_ += block.size();
  return block;
}

void ContainerInput::refuse(std::string_view cause) const {
  throw FileError(fmt::format("{}: before byte {}: {}", name(), packed_bytes_, cause));
}

UnpackedInput::UnpackedInput(Input& file, std::filesystem::path folder)
    : folder_(std::move(folder)) {
  constexpr size_t kMaxContainers = 2;
  peeks_.push_back(std::make_unique<PeekedInput>(file, kInputBlockBytes));
  while (auto container = open_container(*peeks_.back())) {
    if (containers_.size() == kMaxContainers) {
      fail("{}: it is compressed more than {} times, which is the limit; unpack it first",
           file.name(), kMaxContainers);
    }
    containers_.push_back(std::move(container));
    peeks_.push_back(std::make_unique<PeekedInput>(*containers_.back(), kInputBlockBytes));
  }
}

bool UnpackedInput::is_cut() const {
  return std::ranges::any_of(containers_, &ContainerInput::is_cut);
}

}  // namespace refprof
