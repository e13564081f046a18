#pragma once

// Makes accesses small and regular before zstd sees them. Each access gives one control byte:
//   bits 0-1  the site: 0 if it is the one that last followed the previous site, else the
//             number of its bytes in `sites` (3 stands for 4)
//   bits 2-3  the guess that the address is relative to: 0 is this site's last address; k is the
//             k-th last address plus the distance that this site last had from its k-th last
//   bits 4-7  the number of bytes of the zigzag difference in `deltas`
// The second kind of guess is exact for the fields of one object, wherever the object lies.

#include <array>
#include <span>
#include <string>
#include <vector>

#include "input/trace/event.h"

namespace refprof {

struct CodedAccesses {
  std::string controls;
  std::string sites;
  std::string deltas;
};

/// Serves one direction of one trace: its guesses depend on all the earlier accesses.
class AccessCodec {
 public:
  /// Decoding leaves out the accesses of a site that is not kept.
  void define_site(bool is_kept = true) {
    sites_.push_back({.kept_bytes = is_kept ? uint32_t{sizeof(Access)} : 0});
  }

  /// Both fail on a site that was not defined.
  CodedAccesses encode(std::span<const Access> accesses);
  /// `runs` add up to the number of accesses; each becomes the number of its kept ones.
  void decode(CodedAccesses coded, std::span<uint32_t> runs, std::vector<Access>& accesses);

 private:
  /// An address, then the three before it.
  using Recent = std::array<uint64_t, 4>;

  struct Site {
    /// As they were at its last access.
    Recent addresses{};
    uint32_t successor = 0;
    uint32_t kept_bytes = 0;
  };

  /// It may read 16 bytes of each input for each control byte, whatever their sizes.
  /// Returns the end of the kept accesses.
  Access* decode_block(std::string_view controls, const char*& site_in, const char*& deltas,
                       Access* out);
  void check_site(uint32_t site) const;

  std::vector<Site> sites_;
  uint32_t previous_site_ = 0;
  /// A guess picks one of the last addresses from here, without a branch.
  std::vector<uint64_t> history_;
  /// The last three addresses, the latest first.
  std::array<uint64_t, 3> recent_{};
};

}  // namespace refprof
