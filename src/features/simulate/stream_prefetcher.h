// The paper's prefetcher. A profile gives it only instructions and their order: it learns addresses
// as the run goes by, and sees nothing of the references that it does not watch. It finds the ends
// of its streams by itself, so it does not matter where the profile's happen to be cut.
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
  /// Adds the signatures that are still open to the tallies.
  void finish();

  const SignatureTrie& trie() const { return trie_; }
  const PrefetchArrays& arrays() const { return arrays_; }
  /// For each signature of the profile.
  const std::vector<Tally>& tallies() const { return tallies_; }

 private:
  enum class Phase : uint8_t {
    /// Several arrays still match the stream.
    searching,
    /// One does, and its rest has been prefetched.
    following,
    /// None does, or the search was given up.
    learning
  };
  /// The stream that a thread is in. It has no addresses if there is none.
  struct OpenStream {
    PcId first_pc{};
    PcId last_pc{};
    std::vector<uint64_t> addresses;
    /// Null if it has no arrays.
    PrefetchArrays::Start* start = nullptr;
    Phase phase = Phase::learning;
    /// The start's confident arrays that matched it for as long as it was searching.
    std::vector<uint32_t> candidates;
  };
  /// The signature that a thread is in, which only the tallies need.
  struct OpenSignature {
    SignatureTrie::Node node = 0;
    Tally tally;
    /// The longest signature that it has completed, and its tally up to there; empty if none.
    uint32_t longest = 0;
    Tally longest_tally;
  };

  void switch_to(uint32_t thread);
  /// Whether the open stream ends before this reference.
  bool ends_before(PcId pc, uint64_t address);
  void begin(PcId pc, uint64_t address);
  /// Drops the candidates that the latest address rules out. Returns the one that is left, if any.
  const PrefetchArray* narrow();
  /// `next` is the address that starts the next stream.
  void end(uint64_t next);
  void add_to_signature(PcId pc, Tally tally);
  void end_signature();

  uint32_t match_limit_;
  uint32_t max_length_;
  SignatureTrie trie_;
  PrefetchArrays arrays_;
  std::vector<Tally> tallies_;
  OpenStream open_;
  OpenSignature signature_;
  uint32_t thread_ = 0;
  /// What the other threads have open.
  std::vector<std::pair<OpenStream, OpenSignature>> waiting_{1};
};

[[gnu::always_inline]] inline bool StreamPrefetcher::ends_before(PcId pc, uint64_t address) {
  const size_t length = open_.addresses.size();
  if (length == max_length_ || !trie_.follows(open_.last_pc, pc)) return true;
  if (open_.phase == Phase::following) {
    const std::span<const uint64_t> expected =
        open_.start->arrays[open_.candidates.front()].addresses();
    if (length >= expected.size()) return true;
    if (expected[length] != address) open_.phase = Phase::learning;
  }
  if (open_.phase != Phase::learning || length < 2) return false;
  // This brings a walk into step with the arrays of its earlier turns.
  const PrefetchArrays::Start* start = arrays_.find(pc, address);
  return start != nullptr && start->arrays.size() == 1 && start->arrays.front().confidence > 0;
}

[[gnu::always_inline]] inline void StreamPrefetcher::add_to_signature(PcId pc, Tally tally) {
  const SignatureTrie::Node next = signature_.node != 0 ? trie_.child(signature_.node, pc) : 0;
  if (next == 0) end_signature();
  signature_.node = next != 0 ? next : trie_.start(pc);
  if (signature_.node == 0) return;
  signature_.tally = tally += signature_.tally;
  if (const uint32_t index = trie_.signature_at(signature_.node);
      index != SignatureTrie::kNoSignature) {
    signature_.longest = index;
    signature_.longest_tally = tally;
  }
}

[[gnu::always_inline]] inline void StreamPrefetcher::observe(const Reference& reference,
                                                             Tally tally, auto& machine) {
  const PcId pc = pc_of(reference.element);
  if (!trie_.watches(pc)) return;
  add_to_signature(pc, tally);
  if (!open_.addresses.empty() && ends_before(pc, reference.address)) end(reference.address);
  if (open_.addresses.empty()) begin(pc, reference.address);
  open_.addresses.push_back(reference.address);
  open_.last_pc = pc;
  if (const PrefetchArray* array = open_.phase == Phase::searching ? narrow() : nullptr) {
    for (const uint64_t ahead : array->addresses().subspan(open_.addresses.size()))
      machine.prefetch(ahead);
    if (const std::optional<uint64_t> next = array->next()) machine.prefetch(*next);
  }
}

}  // namespace refprof
