// Turns a trace's accesses into references: drops those that the options leave out, and gives each
// of the others the id of its instruction and of its object.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <optional>
#include <string>
#include <vector>

#include "input/bursts/kept_bursts.h"
#include "program/objects/address_space.h"
#include "program/objects/bursts.h"
#include "program/objects/code_map.h"
#include "program/objects/heap_history.h"
#include "program/objects/sampled_stacks.h"

namespace refprof {

/// How an instruction uses memory.
struct AccessTraits {
  /// Of its widest access.
  uint32_t size_bytes = 0;
  bool stores = false;
};

/// What is known of a run, apart from its references.
struct RunFacts {
  std::vector<std::string> command;
  /// See RunStart.
  std::string recorder;
  CodeMap code;
  /// By PcId, for all instructions that have an access point.
  std::vector<AccessTraits> access_traits;
  /// For each point that gives references, in the order of first use: its instruction, and its
  /// first object if that lay in a module or in a stack that is kept.
  std::vector<Element> first_accesses;
  ObjectNames objects;
  /// It is filled only if the caller creates it before the trace is read.
  std::optional<HeapHistory> heap;
  /// The number of allocations in the window.
  uint64_t allocations = 0;
  uint64_t peak_heap_bytes = 0;
  /// The number of accesses that fell between the bursts of sampling.
  uint64_t unsampled_accesses = 0;
  /// The references of each thread in the window.
  std::vector<uint64_t> thread_references{0};
  /// The accesses from the end of `skip` to the latest reference.
  AccessWindow window{0, 0};
  SampledStacks samples;
  std::vector<std::string> warnings;
  bool has_pointers = false;
  /// Whether the trace names instructions. Without them there are no signatures.
  bool has_pcs = false;
};

class Resolver final : public EventSink {
 public:
  /// `facts` grows as the trace goes by, and always explains the references given so far.
  Resolver(const ReferenceOptions& options, RunFacts& facts, ReferenceSink& sink);

  void on_accesses(std::span<const Access> accesses) override;
  void on_event(const Event& event) override;
  bool needs_values() const override { return sink_.follows_pointers(); }
  bool satisfied() const override { return options_.limit == 0; }
  /// What remains of `skip` and `limit` together.
  double window_left() const {
    return static_cast<double>(options_.skip) + static_cast<double>(options_.limit);
  }
  /// Takes every access from here on, because the source makes the bursts.
  void stop_sampling() { bursts_.reset(); }
  /// Hands over the references that are still held.
  void flush();

 private:
  /// A tally packs a batch's counts of kept accesses, stores and pointers into 10 bits each, so
  /// that an access costs one addition.
  static constexpr uint32_t kKept = 1;
  static constexpr uint32_t kStore = 1 << 10;
  static constexpr uint32_t kPointer = 1 << 20;

  struct Point {
    Element element;
    /// What an access adds to a tally: nothing if it is left out, else kKept and maybe more.
    uint32_t tally;
    /// The size less one.
    uint16_t last_byte;
    /// It has had no access so far, or is a prefetch.
    bool needs_note;
    bool is_prefetch;
  };

  /// A region that outlives the block around it.
  struct Survivor {
    Region region;
    BlockSource source;
  };

  /// Removes from `accesses` those in the current burst (at most `most`) or pause. Returns them if
  /// they are in a burst, and nothing otherwise.
  std::span<const Access> take_sample(std::span<const Access>& accesses, size_t most);
  /// Adds the accesses to the batch, and returns how many references they gave.
  size_t resolve(std::span<const Access> accesses);
  template <bool kKeepsStack, typename Resolved>
  uint32_t resolve_each(std::span<const Access> accesses, Resolved* out);
  /// These tell the CodeMap which instructions have run.
  [[gnu::noinline, gnu::cold]] void note_first_use(uint32_t point, uint64_t address);
  void note_first_uses(std::span<const Access> accesses);
  /// `position` is the number of references that the accesses before it gave.
  [[gnu::noinline]] void note(uint32_t point, uint64_t address, uint32_t position);
  void count(size_t added);
  /// For an address in no region, a far one, or line granularity: a region of just its object.
  [[gnu::noinline]] RegionWord name_slowly(const Point& point, uint64_t address);
  void handle(const RunStart& start);
  void handle(const AccessPoint& point);
  void handle(const CallStack& stack);
  void handle(const ThreadSwitch& change);
  void handle(const Allocation& block);
  void handle(const Free& block) { restore(end_block(block)); }
  void handle(const AllocatorCall& call);
  void handle(const StackBegin& stack);
  void handle(const StackEnd& stack) { remove(RegionKind::stack, stack.start); }
  void handle(const ModuleLoad& module);
  void handle(const ModuleUnload& module);
  void handle(const Gap& gap);
  void handle(const Sample& sample) {
    if (options_.skip == 0) facts_.samples.add(sample, facts_.code);
  }
  /// Ends the block, and returns the regions inside it that are to stay, outer ones first.
  std::vector<Survivor> end_block(const Free& block);
  void restore(const std::vector<Survivor>& survivors);
  void add_area(const ObjectPlace& first, uint64_t start, uint64_t size_bytes);
  void remove(RegionKind kind, uint64_t start);

  /// A copy, whose `skip` and `limit` count down.
  ReferenceOptions options_;
  RunFacts& facts_;
  ReferenceSink& sink_;
  AddressSpace space_;
  std::vector<Point> points_;
  /// The same, as WidePoint describes them.
  std::vector<uint32_t> wide_points_;
  bool is_wide_ = false;
  /// Each point's accesses are references, unless they fall on a stack.
  bool all_points_count_ = true;
  std::optional<Bursts> bursts_;
  uint64_t to_checkpoint_;
  uint64_t accesses_seen_ = 0;
  uint32_t thread_ = 0;
  absl::flat_hash_set<uint32_t> threads_in_allocator_;
  /// The batch is in one of these two, as the sink asks. The other is empty.
  std::vector<Reference> references_;
  std::vector<Element> elements_;
  /// These two go with the elements of the latest call of `resolve`.
  std::vector<uint64_t> addresses_;
  std::vector<Prefetch> prefetches_;
  size_t batch_size_ = 0;
  uint64_t batch_stores_ = 0;
  uint64_t heap_bytes_ = 0;
};

}  // namespace refprof
