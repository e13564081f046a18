// References, which are the accesses that are analysed, and the interface that receives them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/ids.h"

namespace refprof {

/// Names an object within one run; ObjectNames explains it. It has kObjectBits bits.
using ObjectId = uint64_t;
/// An index into a table of PCs.
enum PcId : uint32_t {};
/// An index into Catalog::origins.
enum OriginId : uint32_t {};
/// An index into a run's allocation contexts, which are numbered as the trace numbers call stacks.
enum ContextId : uint32_t {};

inline constexpr int kObjectBits = 42;
inline constexpr uint32_t kMaxPcs = 1U << (64 - kObjectBits);

/// The pair of a PC and an object, of which streams are made.
enum class Element : uint64_t {};

constexpr Element make_element(PcId pc, ObjectId object) {
  return Element{uint64_t{pc} << kObjectBits | object};
}
constexpr PcId pc_of(Element element) {
  return static_cast<PcId>(static_cast<uint64_t>(element) >> kObjectBits);
}
constexpr ObjectId object_of(Element element) {
  return static_cast<uint64_t>(element) & ((uint64_t{1} << kObjectBits) - 1);
}

/// A load or store that is analysed.
struct Reference {
  uint64_t address;
  Element element;
  uint32_t size_bytes;
  bool is_store;
  /// If set, this is no reference: `address` is the value that the previous load read, and the
  /// object is the one that this value points into.
  bool is_pointer = false;
  /// Only in an Excerpt: the run before its slice had left its line in the last cache.
  bool was_cached = false;
};

struct HeapBlock {
  ObjectId object;
  uint64_t start;
  uint64_t size_bytes;
};

/// A prefetch instruction that ran before the reference with the index `position`.
struct Prefetch {
  uint64_t address;
  PcId pc;
  uint32_t position;
};

/// Some references in a row, and the prefetches among them.
struct AddressBatch {
  std::span<const Element> elements;
  /// One for each element.
  const uint64_t* addresses;
  std::span<const Prefetch> prefetches;
};

class AddressSpace;

class ReferenceSink {
 public:
  virtual ~ReferenceSink() = default;
  virtual void on_references(uint32_t /*thread*/, std::span<const Reference> /*references*/) {}
  /// If true, the sink gets `on_elements` in place of `on_references`, which is much faster.
  virtual bool needs_only_elements() const { return false; }
  virtual void on_elements(uint32_t /*thread*/, std::span<const Element> /*elements*/,
                           uint64_t /*stores*/) {}
  /// A sink of elements first gets their addresses, while `space` is as they found it.
  virtual void on_addresses(uint32_t /*thread*/, const AddressBatch& /*batch*/,
                            const AddressSpace& /*space*/) {}
  /// Called after every 2^18 references, however the source batches them.
  virtual void on_checkpoint(const AddressSpace& /*space*/) {}
  /// References were left out here, in all threads.
  virtual void on_gap() {}
  /// Follows `on_gap` if the source skipped accesses there, so that a new burst begins.
  virtual void on_pause() {}

  /// If true, the sink gets all allocations and frees, even those before the window, in order with
  /// the references. That makes the batches short.
  virtual bool follows_heap() const { return false; }
  /// If true, the sink also gets the pointers that were loaded: see Reference::is_pointer.
  virtual bool follows_pointers() const { return false; }
  virtual void on_allocation(uint32_t /*thread*/, const HeapBlock& /*block*/) {}
  virtual void on_free(uint32_t /*thread*/, const HeapBlock& /*block*/) {}
};

enum class Granularity : uint8_t { object, line };

constexpr std::string_view name_of(Granularity granularity) {
  return granularity == Granularity::object ? "object" : "line";
}

inline constexpr uint64_t kAllThreads = UINT64_MAX;

/// Which of a trace's accesses become references, and how their objects are named.
struct ReferenceOptions {
  /// The window, counted in references that pass the filter.
  uint64_t skip = 0;
  uint64_t limit = UINT64_MAX;
  bool keep_stack = false;
  Granularity granularity = Granularity::object;
  /// The one thread whose references pass the filter.
  uint64_t thread = kAllThreads;
  /// After `skip`, only this share of the accesses is looked at, in bursts of this many.
  double sample_percent = 100;
  uint64_t burst = 1'000'000;
};

}  // namespace refprof
