// The default engine, which cuts each thread's sequence into pieces in one streaming pass. It cuts
// before the lowest rank in the second half of the longest piece allowed. Wherever a repeat begins,
// its cuts match those of earlier repeats after a few pieces.
#pragma once

#include <functional>
#include <vector>

#include "analysis/streams/pieces.h"
#include "analysis/streams/ranks.h"
#include "analysis/streams/stream_options.h"

namespace refprof {

class AnchoredEngine {
 public:
  /// `ranks` must cover the PCs of all that is added.
  AnchoredEngine(const StreamOptions& options, const Ranks& ranks);

  void add(uint32_t thread, std::span<const Element> elements);
  void add_gap(uint32_t thread);
  Pieces finish();

  PieceLoad load() const { return pieces_.load(); }
  /// Calls `replace` with the pieces so far, and goes on with those that it returns.
  void replace_pieces(const std::function<Pieces(Pieces)>& replace);
  /// The elements that are in no piece yet.
  std::vector<Element> uncut_elements() const;

 private:
  struct Cut {
    const Element* start;
    uint64_t print;
    uint32_t length;
    PieceId id;
  };

  void switch_to(uint32_t thread);
  void note_cut(std::span<const Element> piece, uint64_t print);
  /// Notes the next cut of `rest`, and takes that piece off it.
  void cut(std::span<const Element>& rest);
  /// Cuts until at most `longest_` elements are left.
  void cut_wide(std::span<const Element>& rest);
  void count_cuts();
  void cut_all_that_is_left();

  const Ranks& ranks_;
  uint32_t shortest_;
  uint32_t longest_;
  Pieces pieces_;
  uint32_t thread_ = 0;
  /// For each thread, at most `longest_` elements that wait for those after them.
  std::vector<std::vector<Element>> uncut_{1};
  std::vector<Cut> cuts_;
  size_t cut_count_ = 0;
};

}  // namespace refprof
