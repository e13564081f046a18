// Labels each stream with its signature, then adds up heat, origins, threads and edges by label.
#include "analysis/profile/stream_tally.h"

#include <numeric>

#include "base/error.h"
#include "base/parallel.h"

namespace refprof {

namespace {

constexpr size_t kListedStreams = 10'000;
constexpr uint32_t kLeftOut = UINT32_MAX;
/// An edge's memory in its hash table and in the list in which it is sorted.
constexpr size_t kEdgeBytes = 48;

std::vector<uint32_t> hottest_streams(const HotStreams& hot) {
  const std::span<const Piece> streams = hot.streams();
  std::vector<uint32_t> order(streams.size());
  std::iota(order.begin(), order.end(), 0);
  const size_t kept = std::min(order.size(), kListedStreams);
  std::ranges::partial_sort(
      order, order.begin() + static_cast<ptrdiff_t>(kept), {}, [&](uint32_t id) {
        return std::pair(~((streams[id].count + hot.withheld_count(id)) * streams[id].length), id);
      });
  order.resize(kept);
  return order;
}

/// Gives the main thread the heat that the others leave. After shedding, their heats may add up to
/// more than the signature's, so they are capped.
void give_rest_to(uint32_t main_thread, Signature& signature) {
  auto rest = static_cast<uint64_t>(signature.heat);
  for (ThreadHeat& share : signature.threads) rest -= share.heat = std::min(share.heat, rest);
  signature.threads.push_back({main_thread, rest});
  std::erase_if(signature.threads, [](const ThreadHeat& share) { return share.heat == 0; });
  std::ranges::sort(signature.threads, {}, &ThreadHeat::thread);
}

}  // namespace

std::vector<StreamObject> identify_objects(std::span<const Element> elements, ObjectNames& objects,
                                           Namer& namer) {
  absl::flat_hash_map<ObjectId, HeapObject> found;
  for (const Element element : elements) {
    found.try_emplace(object_of(element), HeapObject{objects.place_of(object_of(element)).address});
  }
  objects.find_heap_objects(found);
  return mapped(elements, [&](Element element) {
    const HeapObject& object = found[object_of(element)];
    return StreamObject{namer.origin_of(object_of(element)), object.start, object.counter};
  });
}

void StreamTally::add(HotStreams& hot, std::span<const uint64_t> thread_references,
                      const std::function<Namer&()>& namer) {
  if (!main_thread_) {
    main_thread_ = std::ranges::max_element(thread_references) - thread_references.begin();
  }
  std::vector<Label> labels;
  std::vector<uint32_t> hottest;
  run_in_parallel({[&] { labels = add_signatures(hot); }, [&] { hottest = hottest_streams(hot); }});
  list(hot, hottest, labels);
  run_in_parallel({[&] { add_flow(hot, labels); }, [&] { add_touches(hot, labels, namer()); }});
  const uint64_t all = std::reduce(thread_references.begin(), thread_references.end());
  if (all > thread_references[*main_thread_]) add_thread_heats(hot, labels);
  keep_hottest_listed();
}

void StreamTally::add_revisions(HotStreams& hot, Namer& namer) {
  hot.visit_higher_thresholds([&](const StreamChange& change) {
    const std::span<const Element> elements = hot.elements_of(change.stream);
    const uint32_t signature = signature_of(elements);
    const auto count = static_cast<int64_t>(change.stream.count - change.old_count);
    Revisions::Change run{0, change.old_count == 0 ? 1 : change.stream.count == 0 ? -1 : 0};
    OriginId origin = namer.origin_of(object_of(elements.front()));
    for (const Element element : elements) {
      const OriginId next = namer.origin_of(object_of(element));
      if (next != origin) {
        revisions_.add(change.threshold, signature, std::exchange(origin, next),
                       std::exchange(run, {}));
      }
      run.heat += count;
    }
    revisions_.add(change.threshold, signature, origin, run);
  });
}

uint32_t StreamTally::signature_of(std::span<const Element> elements) {
  pcs_.resize(elements.size());
  std::ranges::transform(elements, pcs_.begin(), pc_of);
  const auto unused = static_cast<uint32_t>(signatures_.size());
  const uint32_t signature = index_.find_or_add(fingerprint(pcs_), unused);
  if (signature == unused) signatures_.push_back({pcs_});
  return signature;
}

std::vector<StreamTally::Label> StreamTally::add_signatures(const HotStreams& hot) {
  std::vector<Label> labels;
  labels.reserve(hot.streams().size());
  hot.for_each_stream([&](const Piece& stream, std::span<const Element> elements) {
    labels.push_back({signature_of(elements), kLeftOut});
    Signature& signature = signatures_[labels.back().signature];
    signature.heat += static_cast<double>(heat_of(stream));
    // A stream that is withheld in full is counted at a later selection.
    if (stream.count > 0) ++signature.streams;
    heat_ += heat_of(stream);
  });
  return labels;
}

void StreamTally::add_touches(const HotStreams& hot, const std::vector<Label>& labels,
                              Namer& namer) {
  auto label = labels.begin();
  hot.for_each_stream([&](const Piece& stream, std::span<const Element> elements) {
    Signature& signature = signatures_[(label++)->signature];
    if (stream.count == 0) return;
    for (const Element element : elements) {
      add_touch(signature,
                {namer.origin_of(object_of(element)), static_cast<double>(stream.count)});
    }
  });
}

void StreamTally::list(const HotStreams& hot, const std::vector<uint32_t>& hottest,
                       std::vector<Label>& labels) {
  FingerprintIndex index;
  for (uint32_t at = 0; at < listed_.size(); ++at) {
    index.find_or_add(fingerprint(listed_[at].elements), at);
    listed_[at].withheld = 0;
  }
  for (const uint32_t id : hottest) {
    const std::span<const Element> elements = hot.elements_of(hot.streams()[id]);
    const auto unused = static_cast<uint32_t>(listed_.size());
    const uint32_t at = labels[id].listed = index.find_or_add(fingerprint(elements), unused);
    if (at == unused) listed_.push_back({{elements.begin(), elements.end()}, labels[id].signature});
    listed_[at].count += hot.streams()[id].count;
    listed_[at].withheld = hot.withheld_count(id);
  }
}

void StreamTally::add_flow(HotStreams& hot, const std::vector<Label>& labels) {
  // The streams of a signature that are not listed need not be told apart.
  std::vector<Label> distinct;
  std::vector<uint32_t> of_signature(signatures_.size(), kLeftOut);
  const std::vector<uint32_t> stand_ins = mapped(labels, [&](const Label& label) {
    uint32_t own = kLeftOut;
    uint32_t& stand_in = label.listed == kLeftOut ? of_signature[label.signature] : own;
    if (stand_in == kLeftOut) {
      stand_in = static_cast<uint32_t>(distinct.size());
      distinct.push_back(label);
    }
    return stand_in;
  });
  hot.visit_flow(stand_ins, [&](std::span<const FlowEdge> edges) {
    for (const FlowEdge& edge : edges) {
      const Label from = distinct[edge.from];
      const Label to = distinct[edge.to];
      signature_flow_.add(from.signature, to.signature, edge.count);
      if (from.listed != kLeftOut && to.listed != kLeftOut) {
        listed_flow_.add(from.listed, to.listed, edge.count);
      }
    }
  });
}

void StreamTally::add_thread_heats(HotStreams& hot, const std::vector<Label>& labels) {
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint64_t> heats;
  for (uint32_t at = 0; at < signatures_.size(); ++at) {
    for (const auto& [thread, heat] : std::exchange(signatures_[at].threads, {})) {
      heats[{at, thread}] = heat;
    }
  }
  hot.visit_threads(*main_thread_, [&](uint32_t thread, uint32_t stream) {
    heats[{labels[stream].signature, thread}] += hot.streams()[stream].length;
  });
  for (const auto& [key, sum] : heats) signatures_[key.first].threads.push_back({key.second, sum});
  for (Signature& it : signatures_) std::ranges::sort(it.threads, {}, &ThreadHeat::thread);
}

size_t StreamTally::memory_bytes() const {
  size_t bytes = signature_bytes() + listed_flow_.size() * kEdgeBytes;
  for (const Listed& it : listed_) bytes += sizeof it + it.elements.size() * sizeof(Element);
  return bytes;
}

size_t StreamTally::signature_bytes() const {
  // Three small blocks of the heap, the index, and room for the list to grow.
  constexpr size_t kSignatureBytes = 2 * sizeof(Signature) + 100;
  size_t bytes = signature_flow_.size() * kEdgeBytes + revisions_.memory_bytes();
  for (const Signature& it : signatures_) {
    bytes += kSignatureBytes + it.pcs.size() * sizeof(PcId) + it.touches.size() * sizeof(Touch) +
             it.threads.size() * sizeof(ThreadHeat);
  }
  return bytes;
}

void StreamTally::shrink_to(size_t bytes) {
  const size_t edge_count = bytes / 2 / kEdgeBytes;
  for (size_t count = signatures_.size(); signature_bytes() > bytes; count = count * 3 / 4) {
    keep_hottest_signatures(count, edge_count);
  }
}

void StreamTally::keep_hottest_signatures(size_t count, size_t edge_count) {
  REFPROF_ASSERT(count <= signatures_.size());
  const std::vector<uint32_t> new_index = sort_signatures(signatures_);
  for (const Signature& dropped : std::span(signatures_).subspan(count)) {
    heat_ -= static_cast<uint64_t>(dropped.heat);
  }
  signatures_.resize(count);
  index_ = FingerprintIndex(count);
  for (uint32_t at = 0; at < count; ++at) index_.find_or_add(fingerprint(signatures_[at].pcs), at);
  revisions_.renumber(new_index, count);
  signature_flow_.renumber(new_index, count, edge_count);
  for (Listed& stream : listed_) {
    if (stream.elements.empty()) continue;
    stream.signature = new_index[stream.signature];
    if (stream.signature >= count) stream = {};
  }
  keep_hottest_listed();
}

void StreamTally::keep_hottest_listed() {
  constexpr size_t kListedEdges = 1 << 20;
  const auto heat = [&](uint32_t at) {
    return (listed_[at].count + listed_[at].withheld) * listed_[at].elements.size();
  };
  std::vector<uint32_t> order(listed_.size());
  std::iota(order.begin(), order.end(), 0);
  const bool is_in_order = std::ranges::is_sorted(order, std::greater(), heat);
  if (is_in_order && order.size() <= kListedStreams && (order.empty() || heat(order.back()) > 0)) {
    return;
  }
  std::ranges::stable_sort(order, std::greater(), heat);
  std::vector<uint32_t> new_index(listed_.size(), kLeftOut);
  std::vector<Listed> kept;
  for (const uint32_t at : order) {
    if (heat(at) == 0 || kept.size() == kListedStreams) break;
    new_index[at] = static_cast<uint32_t>(kept.size());
    kept.push_back(std::move(listed_[at]));
  }
  listed_ = std::move(kept);
  listed_flow_.renumber(new_index, listed_.size(), kListedEdges);
}

void StreamTally::move_into(Profile& profile, ObjectNames& objects, Namer& namer) {
  std::exchange(revisions_, {}).apply(profile.threshold, signatures_);
  for (Listed& stream : listed_) {
    if (!is_hot({stream.count, 0, static_cast<uint32_t>(stream.elements.size())},
                profile.threshold)) {
      stream = {};
    }
  }
  // Signatures without heat were hot at a shedding, but are cold at the final threshold.
  keep_hottest_signatures(
      std::ranges::count_if(signatures_, [](const Signature& it) { return it.heat > 0; }),
      SIZE_MAX);
  for (Signature& signature : signatures_) {
    sort_touches(signature);
    if (profile.threads() > 1) give_rest_to(*main_thread_, signature);
  }
  profile.signatures = std::move(signatures_);
  profile.signature_flow = signature_flow_.edges();
  profile.stream_flow = listed_flow_.edges();

  std::vector<Element> elements;
  for (const Listed& it : listed_) std::ranges::copy(it.elements, std::back_inserter(elements));
  const std::vector<StreamObject> identified = identify_objects(elements, objects, namer);
  auto next = identified.begin();
  for (const Listed& stream : listed_) {
    const auto first = std::exchange(next, next + std::ssize(stream.elements));
    profile.streams.push_back({stream.signature, stream.count, {first, next}});
  }
}

}  // namespace refprof
