// The paper's prefetcher. A profile gives it only instructions: it learns addresses as the run
// goes by, and sees nothing of the references that it does not watch.
#pragma once

#include <span>
#include <vector>

#include "features/simulate/prefetch_arrays.h"
#include "features/simulate/signature_trie.h"
#include "features/simulate/simulation.h"

namespace refprof {

class StreamPrefetcher {
 public:
  /// The profile must outlive it.
  StreamPrefetcher(const Profile& profile, const ArrayOptions& options);

  /// Call it before each batch of references.
  void prepare(uint32_t thread, const CodeMap& code);
  /// Prefetches into the machine, which may have any meter. `tally` is the reference's own, and
  /// goes to the signature that the reference turns out to be part of.
  void observe(const Reference& reference, Tally tally, auto& machine);
  /// Adds the streams that are still open to the tallies.
  void finish();

  const SignatureTrie& trie() const { return trie_; }
  const PrefetchArrays& arrays() const { return arrays_; }
  /// For each signature of the profile.
  const std::vector<Tally>& tallies() const { return tallies_; }

 private:
  /// The stream that a thread is in.
  struct OpenStream {
    /// 0 if there is none.
    SignatureTrie::Node node = 0;
    PcId first_pc{};
    std::vector<uint64_t> addresses;
    Tally tally;
    /// The longest signature that it has completed, and its tally up to there; empty if none.
    uint32_t signature = 0;
    Tally signature_tally;
    /// Null if it has no arrays.
    PrefetchArrays::Start* start = nullptr;
    bool is_searching = false;
    /// The start's confident arrays that matched it for as long as it was searching.
    std::vector<uint32_t> candidates;
  };

  void switch_to(uint32_t thread);
  bool is_known_start(PcId pc, uint64_t address);
  void begin(PcId pc, uint64_t address);
  /// Drops the candidates that the latest address rules out. If one is left, returns its rest.
  std::span<const uint64_t> narrow();
  void end();
  /// Ends the open stream without learning from it.
  void drop();

  uint32_t match_limit_;
  SignatureTrie trie_;
  PrefetchArrays arrays_;
  std::vector<Tally> tallies_;
  OpenStream open_;
  uint32_t thread_ = 0;
  /// The open streams of the other threads.
  std::vector<OpenStream> waiting_{1};
};

[[gnu::always_inline]] inline void StreamPrefetcher::observe(const Reference& reference,
                                                             Tally tally, auto& machine) {
  const PcId pc = pc_of(reference.element);
  const uint64_t address = reference.address;
  if (!trie_.watches(pc)) return;
  if (open_.node != 0) {
    const SignatureTrie::Node next = trie_.child(open_.node, pc);
    if (next == 0) {
      end();
    } else if (open_.start == nullptr && pc == open_.first_pc && is_known_start(pc, address)) {
      // A loop that is entered out of step with its arrays would otherwise stay so, and record the
      // same addresses again in every phase.
      drop();
    } else {
      open_.node = next;
    }
  }
  if (open_.node == 0) {
    if (trie_.start(pc) == 0) return;
    begin(pc, address);
  }
  open_.addresses.push_back(address);
  open_.tally = tally += open_.tally;
  if (const uint32_t signature = trie_.signature_at(open_.node);
      signature != SignatureTrie::kNoSignature) {
    open_.signature = signature;
    open_.signature_tally = tally;
  }
  if (open_.is_searching) {
    for (const uint64_t ahead : narrow()) machine.prefetch(ahead);
  }
  if (trie_.is_leaf(open_.node)) end();
}

}  // namespace refprof
