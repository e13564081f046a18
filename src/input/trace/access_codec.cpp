// The coding loops. They run for every access of a stored trace, so they avoid branches.
#include "input/trace/access_codec.h"

#include <protozero/varint.hpp>

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/bytes.h"

namespace refprof {

namespace {

constexpr size_t kBlockAccesses = 512;
constexpr std::array<uint8_t, 4> kPointBytes{0, 1, 2, 4};
constexpr std::array<uint64_t, 16> kByteMasks{
    0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, ~0ULL};

unsigned significant_bytes(uint64_t value) { return (71 - std::countl_zero(value)) / 8; }

/// What each control byte says about the address.
struct Controls {
  std::array<uint64_t, 256> delta_mask;
  std::array<uint64_t, 256> delta_bytes;
  std::array<int64_t, 256> guess;
  /// No bits for the guess 0.
  std::array<uint64_t, 256> guess_mask;
};

constexpr Controls kControls = [] {
  Controls controls{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    controls.delta_mask[byte] = kByteMasks[byte >> 4];
    controls.delta_bytes[byte] = byte >> 4;
    controls.guess[byte] = byte >> 2 & 3;
    controls.guess_mask[byte] = controls.guess[byte] == 0 ? 0 : ~0ULL;
  }
  return controls;
}();

}  // namespace

inline void AccessCodec::check_point(uint32_t point) const {
  if (point >= points_.size()) refuse_point(point);
}

CodedAccesses AccessCodec::encode(std::span<const Access> accesses) {
  CodedAccesses coded{std::string(accesses.size(), '\0'),
                      std::string(accesses.size() * sizeof(uint32_t), '\0'),
                      std::string(accesses.size() * sizeof(uint64_t), '\0')};
  char* control = coded.controls.data();
  char* point_out = coded.points.data();
  char* delta_out = coded.deltas.data();
  auto recent = recent_;
  uint32_t previous_point = previous_point_;
  for (const Access& access : accesses) {
    const uint32_t id = access.point;
    check_point(id);
    const bool foreseen = std::exchange(points_[previous_point].successor, id) == id;
    const unsigned point_code = foreseen ? 0 : 1 + (id > 0xff) + (id > 0xffff);
    std::memcpy(point_out, &id, sizeof id);
    point_out += kPointBytes[point_code];

    Point& point = points_[id];
    uint64_t delta = ~0ULL;
    unsigned guess = 0;
#pragma GCC unroll 4
    for (unsigned candidate = 0; candidate < point.addresses.size(); ++candidate) {
      const uint64_t moved =
          candidate == 0 ? 0 : recent[candidate - 1] - point.addresses[candidate];
      const uint64_t miss = protozero::encode_zigzag64(
          static_cast<int64_t>(access.address - point.addresses[0] - moved));
      guess ^= (guess ^ candidate) & -static_cast<unsigned>(miss < delta);
      delta = std::min(delta, miss);
    }
    const unsigned delta_bytes = significant_bytes(delta);
    std::memcpy(delta_out, &delta, sizeof delta);
    delta_out += delta_bytes;
    *control++ = static_cast<char>(point_code | guess << 2 | delta_bytes << 4);
    point.addresses = {access.address, recent[0], recent[1], recent[2]};
    recent = {access.address, recent[0], recent[1]};
    previous_point = id;
  }
  recent_ = recent;
  previous_point_ = previous_point;
  coded.points.resize(point_out - coded.points.data());
  coded.deltas.resize(delta_out - coded.deltas.data());
  return coded;
}

void AccessCodec::decode(CodedAccesses coded, std::span<uint32_t> runs,
                         std::vector<Access>& accesses) {
  if (!coded.controls.empty()) check_point(previous_point_);
  REFPROF_ASSERT(std::accumulate(runs.begin(), runs.end(), size_t{0}) == coded.controls.size());
  constexpr size_t kSpareBytes = 16 * kBlockAccesses;
  const char* point_in = coded.points.append(kSpareBytes, '\0').data();
  const char* delta_in = coded.deltas.append(kSpareBytes, '\0').data();
  const char* point_end = point_in + coded.points.size() - kSpareBytes;
  const char* delta_end = delta_in + coded.deltas.size() - kSpareBytes;
  std::string_view controls = coded.controls;
  accesses.resize(controls.size());
  history_.resize(kBlockAccesses + recent_.size());
  Access* out = accesses.data();
  for (uint32_t& run : runs) {
    const Access* start = out;
    while (run > 0 && point_in <= point_end && delta_in <= delta_end) {
      const std::string_view block = controls.substr(0, std::min<size_t>(run, kBlockAccesses));
      out = decode_block(block, point_in, delta_in, out);
      controls.remove_prefix(block.size());
      run -= static_cast<uint32_t>(block.size());
    }
    run = static_cast<uint32_t>(out - start);
  }
  if (point_in != point_end || delta_in != delta_end) fail("its accesses do not match their sizes");
}

[[gnu::noinline]] Access* AccessCodec::decode_block(std::string_view controls,
                                                    const char*& point_in, const char*& deltas,
                                                    Access* out) {
  auto [first, second, third] = recent_;
  uint64_t* now = std::ranges::reverse_copy(recent_, history_.data()).out;
  Point* const points = points_.data();
  const char* delta_in = deltas;
  Point* point = &points[previous_point_];
#pragma GCC unroll 4
  for (const uint8_t control : controls) {
    if ((control & 3) != 0) [[unlikely]] {
      const unsigned bytes = kPointBytes[control & 3];
      point->successor = static_cast<uint32_t>(load<uint64_t>(point_in) & kByteMasks[bytes]);
      point_in += bytes;
      check_point(point->successor);
    }
    const uint32_t id = point->successor;
    point = &points[id];
    const int64_t guess = kControls.guess[control];
    const uint64_t moved = (now[-guess] - point->addresses[guess]) & kControls.guess_mask[control];
    const uint64_t delta = load<uint64_t>(delta_in) & kControls.delta_mask[control];
    delta_in += kControls.delta_bytes[control];
    const uint64_t address = point->addresses[0] + moved + protozero::decode_zigzag64(delta);
    *out = {id, address};
    out = reinterpret_cast<Access*>(reinterpret_cast<char*>(out) + point->kept_bytes);
    *now++ = address;
    point->addresses = {address, first, second, third};
    third = std::exchange(second, std::exchange(first, address));
  }
  deltas = delta_in;
  recent_ = {first, second, third};
  previous_point_ = static_cast<uint32_t>(point - points);
  return out;
}

}  // namespace refprof
