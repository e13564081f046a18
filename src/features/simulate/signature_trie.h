// Recognises the instructions of a hot stream as they go by.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <vector>

#include "analysis/profile/profile.h"

namespace refprof {

/// The signatures to prefetch from, as a trie over the instructions of a run in progress.
class SignatureTrie {
 public:
  /// Node 0 is the root, and stands for "none" as a child.
  using Node = uint32_t;
  static constexpr uint32_t kNoSignature = UINT32_MAX;

  /// Takes the signatures that every run of the profile has. The profile must outlive the trie.
  explicit SignatureTrie(const Profile& profile);

  /// Takes in the instructions that the run has gained. The functions below take the run's PCs.
  void update(const CodeMap& code);

  bool watches(PcId pc) const { return by_pc_[pc].own_pc != kUnwatched; }
  Node start(PcId pc) const { return by_pc_[pc].start; }
  Node child(Node node, PcId pc) const {
    const Entry& entry = nodes_[node];
    const PcId own_pc = by_pc_[pc].own_pc;
    return entry.first_pc == own_pc ? entry.first_child : find_edge(node, own_pc);
  }
  /// Whether one watched instruction comes right after another in a signature, or from the end of
  /// one signature to the start of the next.
  bool follows(PcId pc, PcId next) {
    Watch& watch = by_pc_[pc];
    if (watch.latest_next == next) return true;
    if (!successions_.contains({watch.own_pc, by_pc_[next].own_pc})) return false;
    watch.latest_next = next;
    return true;
  }
  /// The index, in the profile, of the signature that ends at the node.
  uint32_t signature_at(Node node) const { return nodes_[node].signature; }

  size_t signature_count() const { return signature_count_; }
  size_t watched_count() const { return own_pcs_.size(); }

 private:
  static constexpr PcId kUnwatched{UINT32_MAX};

  struct Entry {
    /// The hottest edge is at hand, and the others are in `edges_`.
    PcId first_pc = kUnwatched;
    Node first_child = 0;
    uint32_t signature = kNoSignature;
  };
  struct Watch {
    PcId own_pc = kUnwatched;
    Node start = 0;
    /// It saves most look-ups of a succession.
    PcId latest_next = kUnwatched;
  };

  Node find_edge(Node node, PcId own_pc) const {
    const auto edge = edges_.find({node, own_pc});
    return edge == edges_.end() ? 0 : edge->second;
  }

  std::vector<Entry> nodes_{1};
  absl::flat_hash_map<std::pair<Node, PcId>, Node> edges_;
  absl::flat_hash_set<std::pair<PcId, PcId>> successions_;
  /// By module identity and offset.
  absl::flat_hash_map<std::pair<std::string_view, uint64_t>, PcId> own_pcs_;
  std::vector<Watch> by_pc_;
  size_t signature_count_ = 0;
};

}  // namespace refprof
