// The plan's contexts as a tree of calls, innermost first. A match takes one look-up for each call,
// however many contexts share the calls below it.
#pragma once

#include "pools/modules.h"

namespace refprof::pools {

/// Loading a module leaves the offset of its code in a page alone. So the low bits of a return
/// address are a hash that is known before the module is.
inline constexpr Word kPageOffsets = 4096;

class Contexts {
 public:
  using Index = uint16_t;  // 0 is none.

  struct Call {
    Word offset;
    uint16_t module;
    /// The probe that leads here, and the next call in its bucket.
    Index probe;
    Index next;
    /// The first probe: a place on the stack where a caller's return address may lie.
    Index probes;
    /// The pool and hint of the context that ends here; `length` is 0 if none does.
    uint16_t pool;
    uint8_t length;
    std::optional<uint8_t> owner_hint;
  };

  /// Reserves room for the calls of all contexts, before any `add`. False without memory.
  bool make_room(size_t calls);
  /// Of equal contexts, the first counts.
  void add(const PlanLine& context, uint16_t pool);
  bool may_start_at(Word address) const { return buckets_[bucket_of(0, address)] != 0; }

  /// The longest context that matches, or null. `stack[0]` is the return address, and
  /// `can_read(n)` says whether `stack[n]` may be read.
  template <typename CanRead>
  const Call* match(Modules& modules, const Word* stack, CanRead can_read) const {
    const Call* call = find(modules, 0, stack[0]);
    if (call == nullptr || call->probes == 0) return call;
    return longest_through(*call, modules, stack, can_read);
  }

 private:
  struct Probe {
    uint16_t stack_word;
    Index next;
  };
  static_assert(kMaxPlanContexts * kMaxContextCalls < UINT16_MAX);

  /// Probe 0 is the allocator's own return address, and has the first half to itself.
  static size_t bucket_of(Index probe, Word address) {
    return (address + probe * Word{61}) % kPageOffsets + (probe == 0 ? 0 : kPageOffsets);
  }

  const Call* find(Modules& modules, Index probe, Word address) const {
    for (Index at = buckets_[bucket_of(probe, address)]; at != 0; at = calls_[at].next) {
      const Call& call = calls_[at];
      if (call.probe == probe && modules.holds(call.module, call.offset, address)) return &call;
    }
    return nullptr;
  }

  template <typename CanRead>
  const Call* longest_through(const Call& call, Modules& modules, const Word* stack,
                              CanRead can_read) const {
    const Call* best = call.length != 0 ? &call : nullptr;
    for (Index probe = call.probes; probe != 0; probe = probes_[probe].next) {
      const size_t word = probes_[probe].stack_word;
      const Call* outer = can_read(word) ? find(modules, probe, stack[word]) : nullptr;
      if (outer != nullptr && outer->probes != 0) {
        outer = longest_through(*outer, modules, stack, can_read);
      }
      if (outer != nullptr && (best == nullptr || outer->length > best->length)) best = outer;
    }
    return best;
  }

  Index probe_for(Call& inner, uint32_t stack_offset);
  Call& call_for(Index probe, const PlanCall& planned);

  std::array<Index, 2 * kPageOffsets> buckets_{};
  Index call_count_ = 0;
  Index probe_count_ = 0;
  Call* calls_ = nullptr;
  Probe* probes_ = nullptr;
};

}  // namespace refprof::pools
