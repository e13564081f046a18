// Makes accesses small and regular before zstd sees them. Each access gives one control byte:
//   bits 0-1  the point: 0 if it is the one that last followed the previous point, else the
//             number of its bytes in `points` (3 stands for 4)
//   bits 2-3  the guess that the address is relative to: 0 is this point's last address; k is the
//             k-th last address plus the distance that this point last had from its k-th last
//   bits 4-7  the number of bytes of the zigzag difference in `deltas`
// The second kind of guess is exact for the fields of one object, wherever the object lies.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "input/trace/event.h"

namespace refprof {

struct CodedAccesses {
  std::string controls;
  std::string points;
  std::string deltas;
};

/// Encodes or decodes one trace, never both: its guesses depend on all the earlier accesses.
class AccessCodec {
 public:
  /// Decoding leaves out the accesses of a point that is not kept.
  void define_point(bool is_kept = true) {
    points_.push_back({.kept_bytes = is_kept ? uint32_t{sizeof(Access)} : 0});
  }

  /// `encode` and `decode` fail on an access point that was not defined.
  CodedAccesses encode(std::span<const Access> accesses);
  /// `runs` are the lengths of the runs of accesses between events. Each is reduced to the number
  /// of its accesses that are kept.
  void decode(CodedAccesses coded, std::span<uint32_t> runs, std::vector<Access>& accesses);

 private:
  /// An address, then the three before it.
  using Recent = std::array<uint64_t, 4>;

  struct Point {
    /// The recent addresses at the last access of this point.
    Recent addresses{};
    uint32_t successor = 0;
    uint32_t kept_bytes = 0;
  };

  /// Returns the end of the kept accesses. It may read up to 16 bytes of each input for each
  /// control byte, so the inputs must be padded.
  Access* decode_block(std::string_view controls, const char*& point_in, const char*& deltas,
                       Access* out);
  void check_point(uint32_t point) const;

  std::vector<Point> points_;
  uint32_t previous_point_ = 0;
  /// A guess picks one of the last addresses from here, without a branch.
  std::vector<uint64_t> history_;
  /// The last three addresses, the latest first.
  std::array<uint64_t, 3> recent_{};
};

}  // namespace refprof
