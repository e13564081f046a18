// Resolves accesses in batches with a branch-free loop, and updates the address space on events.
#include "program/objects/resolver.h"

#include "base/error.h"
#include "base/lists.h"
#include "base/wide_vectors.h"
#include "program/objects/wide_resolver.h"

namespace refprof {

namespace {

/// Small enough to stay in the first-level cache until the sink has read it.
constexpr size_t kBatchReferences = 768;
constexpr uint64_t kCheckpointReferences = 1 << 18;
constexpr uint32_t kTallyMask = 1023;
static_assert(kBatchReferences <= kTallyMask && kBatchReferences <= kMostWideAccesses);
constexpr uint32_t kMaxThreads = 1 << 20;

}  // namespace

Resolver::Resolver(const ReferenceOptions& options, RunFacts& facts, ReferenceSink& sink)
    : options_(options), facts_(facts), sink_(sink), to_checkpoint_(kCheckpointReferences) {
  if (sink.needs_only_elements()) {
    elements_.resize(kBatchReferences + kWideSpareElements);
    addresses_.resize(elements_.size());
    is_wide_ = has_wide_vectors() && options.granularity == Granularity::object &&
               !sink.follows_pointers();
  } else {
    references_.resize(kBatchReferences);
  }
  if (options.sample_percent < 100) bursts_.emplace(options.sample_percent, options.burst);
}

void Resolver::on_accesses(std::span<const Access> accesses) {
  accesses_seen_ += accesses.size();
  if (!threads_in_allocator_.empty() && threads_in_allocator_.contains(thread_)) return;
  if (options_.thread != kAllThreads && options_.thread != thread_) return;
  while (!accesses.empty() && !satisfied()) {
    // No part crosses a checkpoint or an edge of the window.
    const uint64_t to_edge =
        options_.skip > 0 ? options_.skip : std::min(options_.limit, to_checkpoint_);
    const size_t most = std::min({accesses.size(), kBatchReferences - batch_size_, to_edge});
    const bool samples = bursts_ && options_.skip == 0;
    const auto part = samples ? take_sample(accesses, most) : accesses.first(most);
    if (!samples) accesses = accesses.subspan(most);
    if (part.empty()) continue;
    (options_.skip > 0 ? facts_.window.first : facts_.window.end) =
        accesses_seen_ - accesses.size();
    const size_t added = resolve(part);
    if (!elements_.empty() && options_.skip == 0) {
      const auto elements = std::span(elements_).subspan(batch_size_ - added, added);
      sink_.on_addresses(thread_, {elements, addresses_.data(), prefetches_}, space_);
    }
    prefetches_.clear();
    count(added);
    if (samples && !bursts_->is_on()) handle(Gap());
  }
}

std::span<const Access> Resolver::take_sample(std::span<const Access>& accesses, size_t most) {
  const bool is_on = bursts_->is_on();
  if (!is_on) most = accesses.size();
  size_t size = std::min(most, bursts_->left());
  uint64_t counted = size;
  // Whether a source gives the other points' accesses must not move the bursts.
  if (!all_points_count_) {
    for (size = 0, counted = 0; size < most && counted < bursts_->left(); ++size) {
      const uint32_t point = accesses[size].point;
      if (point >= points_.size()) refuse_point(point);
      counted += static_cast<uint64_t>((points_[point].tally & (kKept | kPointer)) == kKept);
    }
  }
  bursts_->advance(counted);
  if (!is_on) facts_.unsampled_accesses += counted;
  return std::exchange(accesses, accesses.subspan(size)).first(is_on ? size : 0);
}

void Resolver::count(size_t added) {
  if (options_.skip > 0) {
    options_.skip -= added;
    batch_size_ = batch_stores_ = 0;
    return;
  }
  options_.limit -= added;
  facts_.thread_references[thread_] += added;
  to_checkpoint_ -= added;
  if (batch_size_ > kBatchReferences * 7 / 8 || to_checkpoint_ == 0) flush();
  if (to_checkpoint_ == 0) {
    to_checkpoint_ = kCheckpointReferences;
    sink_.on_checkpoint(space_);
  }
}

/// Writes an Element or a Reference for each access; the next one overwrites one that is left out.
template <bool kKeepsStack, typename Resolved>
[[gnu::noinline]] uint32_t Resolver::resolve_each(std::span<const Access> accesses, Resolved* out) {
  std::array<uint32_t, kBatchReferences> indices;
  if (options_.granularity == Granularity::line) {
    std::fill_n(indices.begin(), accesses.size(), 0);
  } else {
    space_.find_all(accesses, indices.data());
  }
  const std::span<const Point> points = points_;
  const RegionWord* const regions = space_.finder().regions;
  const uint32_t* index = indices.data();
  uint64_t* const addresses = addresses_.data();
  uint32_t tally = 0;
  for (const Access& access : accesses) {
    // Read once: the program can write over a live trace.
    const uint32_t point_number = access.point;
    const uint64_t address = access.address;
    if (point_number >= points.size()) refuse_point(point_number);
    const Point& point = points[point_number];
    if (point.needs_note) [[unlikely]]
      note(point_number, address, tally & kTallyMask);
    const RegionWord region =
        __builtin_expect(*index != 0, 1) != 0 ? regions[*index] : name_slowly(point, address);
    ++index;
    const Element element{static_cast<uint64_t>(point.element) | region.object_at(address)};
    const uint32_t added = point.tally;
    if constexpr (std::is_same_v<Resolved, Element>) {
      out[tally & kTallyMask] = element;
      addresses[tally & kTallyMask] = address;
    } else {
      out[tally & kTallyMask] = {address, element, point.last_byte + 1U, (added & kStore) != 0,
                                 (added & kPointer) != 0};
    }
    tally += kKeepsStack ? added : added & ~region.stack_mask();
  }
  return tally;
}

void Resolver::note(uint32_t point, uint64_t address, uint32_t position) {
  note_first_use(point, address);
  if (points_[point].is_prefetch)
    prefetches_.push_back({address, pc_of(points_[point].element), position});
}

void Resolver::note_first_use(uint32_t point, uint64_t address) {
  if (const Point& it = points_[point]; (it.tally & (kKept | kPointer)) == kKept) {
    const Region& region = space_.find(address);
    const bool is_in_area = region.kind == RegionKind::module ||
                            (region.kind == RegionKind::stack && options_.keep_stack);
    facts_.first_accesses.push_back(
        make_element(pc_of(it.element), is_in_area ? region.object_at(address) : 0));
  }
  points_[point].needs_note = points_[point].is_prefetch;
  wide_points_[point] &= ~WidePoint::kUnseen;
  facts_.code.use(pc_of(points_[point].element));
}

void Resolver::note_first_uses(std::span<const Access> accesses) {
  for (const Access& access : accesses) {
    const uint32_t point = access.point;
    if (point < points_.size() && points_[point].needs_note) note_first_use(point, access.address);
  }
}

size_t Resolver::resolve(std::span<const Access> accesses) {
  if (is_wide_) {
    if (const auto counts =
            resolve_wide(accesses, wide_points_, space_.finder(), options_.keep_stack,
                         facts_.objects, {&elements_[batch_size_], addresses_.data()})) {
      if (counts->has_unseen_point) note_first_uses(accesses);
      batch_size_ += counts->elements;
      batch_stores_ += counts->stores;
      return counts->elements;
    }
  }
  const auto resolve_into = [&](auto* out) {
    return options_.keep_stack ? resolve_each<true>(accesses, out)
                               : resolve_each<false>(accesses, out);
  };
  const uint32_t tally = elements_.empty() ? resolve_into(&references_[batch_size_])
                                           : resolve_into(&elements_[batch_size_]);
  batch_size_ += tally & kTallyMask;
  batch_stores_ += tally / kStore & kTallyMask;
  return (tally & kTallyMask) - tally / kPointer;
}

RegionWord Resolver::name_slowly(const Point& point, uint64_t address) {
  if (point.tally == 0) return {};
  ObjectNames& objects = facts_.objects;
  if (options_.granularity == Granularity::object && address < ShadowMap::kNearLimit) {
    return {objects.name_address(address)};
  }
  const Region& region = space_.find(address);
  if (region.kind == RegionKind::stack && !options_.keep_stack) return {RegionWord::kIsStack};
  const ObjectId object =
      region.kind == RegionKind::none ? objects.name_address(address) : region.object_at(address);
  return {options_.granularity == Granularity::line ? objects.name_line(address, object) : object};
}

void Resolver::flush() {
  const size_t size = std::exchange(batch_size_, 0);
  if (size == 0) return;
  if (elements_.empty()) {
    sink_.on_references(thread_, std::span(references_).first(size));
  } else {
    sink_.on_elements(thread_, std::span(elements_).first(size), std::exchange(batch_stores_, 0));
  }
}

void Resolver::on_event(const Event& event) {
  if (!satisfied()) std::visit([this](const auto& kind) { handle(kind); }, event);
}

void Resolver::handle(const RunStart& start) {
  facts_.command = start.command;
  facts_.recorder = start.recorder;
  facts_.has_pointers = start.has_values;
  if (options_.keep_stack && !start.unfiltered) {
    facts_.warnings.emplace_back(
        "the trace lacks most stack references and the allocator's own; record it with "
        "--keep-stack to have them");
  }
}

void Resolver::handle(const AccessPoint& point) {
  if (point.size_bytes > kMaxAccessBytes) refuse_size(point.size_bytes);
  if (point.kind > AccessKind::prefetch) fail("an access is of no known kind");
  facts_.has_pcs |= point.pc != 0;
  const bool is_pointer = point.kind == AccessKind::value;
  const bool is_prefetch = point.kind == AccessKind::prefetch;
  const bool passes = options_.keep_stack || !point.stack_relative;
  const bool kept = is_pointer ? sink_.follows_pointers() : passes && !is_prefetch;
  const uint32_t kind = is_pointer ? kPointer : point.kind == AccessKind::store ? kStore : 0;
  const PcId pc = facts_.code.reserve(point.pc);
  points_.push_back({make_element(pc, 0), kept ? kKept | kind : 0,
                     static_cast<uint16_t>(std::max(point.size_bytes, 1U) - 1), true,
                     is_prefetch && passes});
  wide_points_.push_back(pc << WidePoint::kPcShift | WidePoint::kUnseen |
                         (kept ? WidePoint::kKept : 0) | (kind == kStore ? WidePoint::kStore : 0) |
                         (is_prefetch ? WidePoint::kPrefetch : 0));
  facts_.access_traits.resize(facts_.code.pcs().size());
  AccessTraits& traits = facts_.access_traits[pc];
  if (!is_pointer) traits.size_bytes = std::max({traits.size_bytes, point.size_bytes, 1U});
  traits.stores |= kind == kStore;
  all_points_count_ &= kept && !is_pointer;
}

void Resolver::handle(const CallStack& stack) {
  auto calls = mapped(stack.calls, [&](uint64_t call) { return facts_.code.intern(call); });
  facts_.objects.add_context({std::move(calls), stack.stack_offsets});
}

void Resolver::handle(const ThreadSwitch& change) {
  if (change.thread >= kMaxThreads) {
    fail("there is a thread {}, and the limit is {} threads", change.thread, kMaxThreads);
  }
  flush();
  thread_ = change.thread;
  if (thread_ >= facts_.thread_references.size()) facts_.thread_references.resize(thread_ + 1);
}

void Resolver::handle(const Allocation& block) {
  const ObjectId object = facts_.objects.name_allocation(block);
  if (facts_.heap) {
    facts_.heap->add(object, {block.start, block.size_bytes, ContextId{block.call_stack}},
                     block.hints, space_);
  }
  const std::vector<Survivor> inner =
      block.replaces != 0 ? end_block({block.replaces, block.in_pool, block.pool, true})
                          : std::vector<Survivor>();
  space_.add(RegionKind::heap, block.start, block.size_bytes, object, {block.in_pool, block.pool});
  restore(inner);
  if (options_.skip == 0 && !block.inherited) ++facts_.allocations;
  if (!block.in_pool) heap_bytes_ += block.size_bytes;
  facts_.peak_heap_bytes = std::max(facts_.peak_heap_bytes, heap_bytes_);
  if (sink_.follows_heap()) {
    flush();
    sink_.on_allocation(thread_, {object, block.start, block.size_bytes});
  }
}

std::vector<Resolver::Survivor> Resolver::end_block(const Free& block) {
  const Region* region =
      space_.starting_at(RegionKind::heap, block.start, {block.in_pool, block.pool});
  std::vector<Survivor> survivors;
  if (region == nullptr) return survivors;
  const bool tells_sink = sink_.follows_heap();
  if (tells_sink) flush();
  if (tells_sink || facts_.heap || block.keeps_inner) {
    space_.visit_outwards(*region, [&](const Region& it) {
      if (block.keeps_inner && &it != region) {
        survivors.push_back({it, space_.source_of(it)});
      } else if (it.kind == RegionKind::heap) {
        if (facts_.heap) facts_.heap->events.push_back(facts_.heap->block_of(it.base));
        if (tells_sink) sink_.on_free(thread_, {it.base, it.start, it.size_bytes});
      }
    });
  }
  if (!block.in_pool) heap_bytes_ -= std::min(heap_bytes_, region->size_bytes);
  space_.remove(*region);
  std::ranges::reverse(survivors);
  return survivors;
}

void Resolver::restore(const std::vector<Survivor>& survivors) {
  for (const auto& [region, source] : survivors) {
    space_.add(region.kind, region.start, region.size_bytes, region.base, source);
  }
}

void Resolver::handle(const AllocatorCall& call) {
  if (call.inside && !options_.keep_stack) {
    threads_in_allocator_.insert(thread_);
  } else {
    threads_in_allocator_.erase(thread_);
  }
}

void Resolver::handle(const StackBegin& stack) {
  add_area({RegionKind::stack, 0, stack.start}, stack.start, stack.size_bytes);
}

void Resolver::handle(const ModuleLoad& module) {
  add_area({RegionKind::module, facts_.code.load(module), module.start - module.bias}, module.start,
           module.size_bytes);
}

void Resolver::handle(const ModuleUnload& module) {
  facts_.code.unload(module.start);
  remove(RegionKind::module, module.start);
}

void Resolver::handle(const Gap& gap) {
  flush();
  sink_.on_gap();
  if (gap.skipped_accesses == 0 || options_.skip > 0) return;
  facts_.unsampled_accesses += gap.skipped_accesses;
  sink_.on_pause();
}

void Resolver::add_area(const ObjectPlace& first, uint64_t start, uint64_t size_bytes) {
  space_.add(first.kind, start, size_bytes, facts_.objects.name_area(first, size_bytes) - start);
}

void Resolver::remove(RegionKind kind, uint64_t start) {
  if (const Region* region = space_.starting_at(kind, start)) space_.remove(*region);
}

}  // namespace refprof
