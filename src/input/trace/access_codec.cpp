#include "input/trace/access_codec.h"

#include <protozero/varint.hpp>

#include <algorithm>
#include <bit>

#include "base/bytes.h"
#include "base/error.h"
#include "input/trace/refusals.h"

namespace refprof {

namespace {

constexpr size_t kBlockAccesses = 512;
constexpr std::array<uint8_t, 4> kSiteBytes{0, 1, 2, 4};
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

inline void AccessCodec::check_site(uint32_t site) const {
  if (site >= sites_.size()) refuse_site(site);
}

CodedAccesses AccessCodec::encode(std::span<const Access> accesses) {
  CodedAccesses coded{std::string(accesses.size(), '\0'),
                      std::string(accesses.size() * sizeof(uint32_t), '\0'),
                      std::string(accesses.size() * sizeof(uint64_t), '\0')};
  char* control = coded.controls.data();
  char* site_out = coded.sites.data();
  char* delta_out = coded.deltas.data();
  auto recent = recent_;
  uint32_t previous_site = previous_site_;
  for (const Access& access : accesses) {
    const uint32_t id = access.site;
    check_site(id);
    const bool foreseen = std::exchange(sites_[previous_site].successor, id) == id;
    const unsigned site_code = foreseen ? 0 : 1 + (id > 0xff) + (id > 0xffff);
    std::memcpy(site_out, &id, sizeof id);
    site_out += kSiteBytes[site_code];

    Site& site = sites_[id];
    uint64_t delta = ~0ULL;
    unsigned guess = 0;
#pragma GCC unroll 4
    for (unsigned candidate = 0; candidate < site.addresses.size(); ++candidate) {
      const uint64_t moved = candidate == 0 ? 0 : recent[candidate - 1] - site.addresses[candidate];
      const uint64_t miss = protozero::encode_zigzag64(
          static_cast<int64_t>(access.address - site.addresses[0] - moved));
      guess ^= (guess ^ candidate) & -static_cast<unsigned>(miss < delta);
      delta = std::min(delta, miss);
    }
    const unsigned delta_bytes = significant_bytes(delta);
    std::memcpy(delta_out, &delta, sizeof delta);
    delta_out += delta_bytes;
    *control++ = static_cast<char>(site_code | guess << 2 | delta_bytes << 4);
    site.addresses = {access.address, recent[0], recent[1], recent[2]};
    recent = {access.address, recent[0], recent[1]};
    previous_site = id;
  }
  recent_ = recent;
  previous_site_ = previous_site;
  coded.sites.resize(site_out - coded.sites.data());
  coded.deltas.resize(delta_out - coded.deltas.data());
  return coded;
}

void AccessCodec::decode(CodedAccesses coded, std::span<uint32_t> runs,
                         std::vector<Access>& accesses) {
  if (!coded.controls.empty()) check_site(previous_site_);
  constexpr size_t kSpareBytes = 16 * kBlockAccesses;
  const char* site_in = coded.sites.append(kSpareBytes, '\0').data();
  const char* delta_in = coded.deltas.append(kSpareBytes, '\0').data();
  const char* site_end = site_in + coded.sites.size() - kSpareBytes;
  const char* delta_end = delta_in + coded.deltas.size() - kSpareBytes;
  std::string_view controls = coded.controls;
  accesses.resize(controls.size());
  history_.resize(kBlockAccesses + recent_.size());
  Access* out = accesses.data();
  for (uint32_t& run : runs) {
    const Access* start = out;
    while (run > 0 && site_in <= site_end && delta_in <= delta_end) {
      const std::string_view block = controls.substr(0, std::min<size_t>(run, kBlockAccesses));
      out = decode_block(block, site_in, delta_in, out);
      controls.remove_prefix(block.size());
      run -= static_cast<uint32_t>(block.size());
    }
    run = static_cast<uint32_t>(out - start);
  }
  if (site_in != site_end || delta_in != delta_end) fail("its accesses do not match their sizes");
}

[[gnu::noinline]] Access* AccessCodec::decode_block(std::string_view controls, const char*& site_in,
                                                    const char*& deltas, Access* out) {
  auto [first, second, third] = recent_;
  uint64_t* now = std::ranges::reverse_copy(recent_, history_.data()).out;
  Site* const sites = sites_.data();
  const char* delta_in = deltas;
  Site* site = &sites[previous_site_];
#pragma GCC unroll 4
  for (const uint8_t control : controls) {
    if ((control & 3) != 0) [[unlikely]] {
      const unsigned bytes = kSiteBytes[control & 3];
      site->successor = static_cast<uint32_t>(load<uint64_t>(site_in) & kByteMasks[bytes]);
      site_in += bytes;
      check_site(site->successor);
    }
    const uint32_t id = site->successor;
    site = &sites[id];
    const int64_t guess = kControls.guess[control];
    const uint64_t moved = (now[-guess] - site->addresses[guess]) & kControls.guess_mask[control];
    const uint64_t delta = load<uint64_t>(delta_in) & kControls.delta_mask[control];
    delta_in += kControls.delta_bytes[control];
    const uint64_t address = site->addresses[0] + moved + protozero::decode_zigzag64(delta);
    *out = {id, address};
    out = reinterpret_cast<Access*>(reinterpret_cast<char*>(out) + site->kept_bytes);
    *now++ = address;
    site->addresses = {address, first, second, third};
    third = std::exchange(second, std::exchange(first, address));
  }
  deltas = delta_in;
  recent_ = {first, second, third};
  previous_site_ = static_cast<uint32_t>(site - sites);
  return out;
}

}  // namespace refprof
