// Lists references, allocations and frees as they go by, with their instructions and objects.
#include <absl/container/flat_hash_map.h>

#include "features/dump/dump.h"
#include "features/show/json.h"
#include "features/show/places.h"

namespace refprof {

namespace {

class TracePrinter final : public ReferenceSink {
 public:
  /// Unless `started`, the allocations and frees before the first reference are left out.
  TracePrinter(const RunFacts& facts, Listing& listing, bool started)
      : facts_(facts), listing_(listing), started_(started) {}

  bool follows_heap() const override { return true; }

  void on_references(uint32_t thread, std::span<const Reference> references) override {
    started_ = true;
    for (const Reference& reference : references) {
      print(reference.is_store ? 'W' : 'R', reference.address, reference.size_bytes,
            pc_of(reference.element), thread, object_of(reference.element));
    }
  }

  void on_allocation(uint32_t thread, const HeapBlock& block) override {
    live_[block.object] = {block.start, ++allocations_};
    const uint32_t context = facts_.objects.place_of(block.object).context_or_module;
    const std::vector<PcId>& calls = facts_.objects.contexts()[context].calls;
    print('A', block.start, block.size_bytes,
          calls.empty() ? std::nullopt : std::optional(calls.front()), thread, block.object);
  }

  void on_free(uint32_t thread, const HeapBlock& block) override {
    print('F', block.start, block.size_bytes, std::nullopt, thread, block.object);
    live_.erase(block.object);
  }

 private:
  std::string describe_object(ObjectId object) const {
    const ObjectPlace place = facts_.objects.place_of(object);
    if (const auto block = live_.find(object); block != live_.end()) {
      return fmt::format("heap {:#x} #{}", block->second.start, block->second.counter);
    }
    if (place.kind == RegionKind::module) {
      return "global " + describe(facts_.code.modules(), {place.context_or_module, place.address});
    }
    return place.kind == RegionKind::stack ? "stack" : "other";
  }

  void print(char op, uint64_t address, uint64_t size_bytes, std::optional<PcId> pc,
             uint32_t thread, ObjectId object) {
    if (!started_) return;
    const CodeMap& code = facts_.code;
    if (listing_.is("csv")) {
      fmt::format_to(std::back_inserter(listing_.text()), "{},{:#x},{},{},{}\n", op, address,
                     size_bytes, pc ? hex(code.address_of(*pc)) : "", thread);
      return;
    }
    const std::string place = pc ? describe(code.modules(), code.pcs()[*pc]) : "-";
    if (listing_.is("text")) {
      return add_line(listing_.text(), "{:6}  {} {:#14x} {:5}  {}  {}", thread, op, address,
                      size_bytes, place, describe_object(object));
    }
    listing_.add_json(json_line({{"thread", thread},
                                 {"op", std::string(1, op)},
                                 {"address", hex(address)},
                                 {"size", size_bytes},
                                 {"pc", pc ? Json(place) : Json()},
                                 {"object", describe_object(object)}}));
  }

  const RunFacts& facts_;
  Listing& listing_;
  bool started_;
  uint64_t allocations_ = 0;
  absl::flat_hash_map<ObjectId, HeapObject> live_;
};

}  // namespace

std::vector<std::string> dump_references(std::shared_ptr<Source> source,
                                         const ReferenceOptions& window, Listing& listing) {
  if (listing.is("csv")) listing.text() += "op,addr,size,pc,thread\n";
  if (listing.is("text")) listing.text() += "thread op        address  size  pc  object\n";
  // The lines themselves show the progress.
  Progress unseen;
  Recording recording(std::move(source), {window}, unseen);
  // CSV is read by programs, which need the blocks that were allocated before the window.
  TracePrinter printer(recording.facts(), listing, window.skip == 0 || listing.is("csv"));
  recording.read(printer);
  std::vector<std::string> warnings = recording.facts().warnings;
  std::ranges::copy(recording.end().warnings, std::back_inserter(warnings));
  return warnings;
}

}  // namespace refprof
