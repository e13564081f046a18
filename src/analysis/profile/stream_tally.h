// Sums hot streams by signature, and keeps the hottest of them and the flow graphs. The streams
// come all at once, or in parts if the run sheds.
#pragma once

#include <functional>

#include "analysis/profile/revisions.h"
#include "program/objects/namer.h"

namespace refprof {

/// The object of each element, as a profile keeps it.
std::vector<StreamObject> identify_objects(std::span<const Element> elements, ObjectNames& objects,
                                           Namer& namer);

class StreamTally {
 public:
  /// `namer` is called as late as possible, so that debug info can be read meanwhile. The Namer
  /// that it returns must have named the code of the streams.
  void add(HotStreams& hot, std::span<const uint64_t> thread_references,
           const std::function<Namer&()>& namer);

  /// Notes how the streams just added would change if the final threshold is higher.
  void add_revisions(HotStreams& hot, Namer& namer);

  uint64_t heat_at(uint64_t threshold) const { return heat_ + revisions_.heat_at(threshold); }
  size_t memory_bytes() const;
  /// Drops the coldest signatures and the rarest edges until they fit.
  void shrink_to(size_t bytes);
  /// Ends the tally, at the threshold of the profile.
  void move_into(Profile& profile, ObjectNames& objects, Namer& namer);

 private:
  /// A hot stream's index in `signatures_`, and in `listed_` if it is among the hottest.
  struct Label {
    uint32_t signature;
    uint32_t listed;
  };
  /// One of the hottest streams.
  struct Listed {
    std::vector<Element> elements;
    uint32_t signature = 0;
    uint64_t count = 0;
    /// The part of its count that was withheld, and so is still in the engine.
    uint64_t withheld = 0;
  };

  uint32_t signature_of(std::span<const Element> elements);
  std::vector<Label> add_signatures(const HotStreams& hot);
  void add_touches(const HotStreams& hot, const std::vector<Label>& labels, Namer& namer);
  void list(const HotStreams& hot, const std::vector<uint32_t>& hottest,
            std::vector<Label>& labels);
  void add_flow(HotStreams& hot, const std::vector<Label>& labels);
  void add_thread_heats(HotStreams& hot, const std::vector<Label>& labels);
  size_t signature_bytes() const;
  void keep_hottest_signatures(size_t count, size_t edge_count);
  void keep_hottest_listed();

  uint64_t heat_ = 0;
  std::vector<Signature> signatures_;
  FingerprintIndex index_;
  std::vector<PcId> pcs_;
  Revisions revisions_;
  FlowCounter signature_flow_;
  std::vector<Listed> listed_;
  FlowCounter listed_flow_;
  /// The busiest thread. Its heat is not counted, but taken as what the other threads leave.
  std::optional<uint32_t> main_thread_;
};

}  // namespace refprof
