// Reads each module on a thread of its own, and names only what is new since the last call.
#include "program/objects/namer.h"

#include "base/error.h"
#include "base/ids.h"
#include "base/parallel.h"
#include "program/symbols/module_symbols.h"

namespace refprof {

void Namer::read_ahead() {
  while (symbols_.size() < facts_.code.modules().size()) {
    symbols_.emplace_back(
        std::async(std::launch::async, [file = facts_.code.modules()[symbols_.size()]] {
          return std::make_unique<ModuleSymbols>(file.path, file.identity);
        }));
  }
}

void Namer::name_code() {
  read_ahead();
  catalog_.modules = facts_.code.modules();
  locate_instructions();
  name_contexts();
}

size_t Namer::memory_bytes() const {
  // This includes its frames, its access points and its share of the line tables.
  constexpr size_t kInstructionBytes = 500;
  constexpr size_t kUnusedInstructionBytes = 150;
  const size_t used = facts_.code.used().size();
  size_t bytes =
      used * kInstructionBytes + (facts_.code.pcs().size() - used) * kUnusedInstructionBytes;
  for (const auto& symbols : symbols_) bytes += symbols.get()->memory_bytes();
  return bytes;
}

void Namer::locate_instructions() {
  const std::span<const Pc> pcs = facts_.code.pcs();
  for (const Pc& pc : pcs.subspan(catalog_.instructions.size())) {
    catalog_.instructions.push_back({pc});
  }
  const std::span<const PcId> used = facts_.code.used();
  const auto added = used.subspan(std::exchange(located_, used.size()));
  std::vector<std::vector<uint64_t>> offsets(catalog_.modules.size());
  for (const PcId id : added) offsets[pcs[id].module].push_back(pcs[id].offset);
  std::vector<std::vector<InlineChain>> chains(offsets.size());
  run_in_parallel(offsets.size(), [&](size_t module) {
    chains[module] = symbols_[module].get()->locate(offsets[module]);
    REFPROF_ASSERT(chains[module].size() == offsets[module].size());
  });
  std::vector<size_t> next(offsets.size());
  for (const PcId id : added) {
    const uint32_t module = pcs[id].module;
    catalog_.instructions[id].frames = std::move(chains[module][next[module]++]);
  }
}

void Namer::name_contexts() {
  const std::span<const AllocationContext> contexts = facts_.objects.contexts();
  for (const AllocationContext& context : contexts.subspan(origin_of_context_.size())) {
    Origin origin{RegionKind::heap};
    if (!context.calls.empty()) {
      const UserFrame user = find_user_frame(catalog_, context.calls);
      const Instruction& call = catalog_.instructions[context.calls[user.call]];
      origin.pc = call.pc;
      if (!call.frames.empty()) origin.place = call.frames[user.frame];
    }
    origin_of_context_.push_back(intern(origin));
  }
  for (const OriginId origin : origin_of_context_) {
    catalog_.origins[origin].allocations = catalog_.origins[origin].allocated_bytes = 0;
  }
  for (size_t context = 0; context < contexts.size(); ++context) {
    Origin& origin = catalog_.origins[origin_of_context_[context]];
    origin.allocations += contexts[context].allocations;
    origin.allocated_bytes += contexts[context].allocated_bytes;
  }
}

OriginId Namer::intern(const Origin& origin) {
  return find_or_append(origins_, origin.key(), catalog_.origins, origin);
}

OriginId Namer::origin_of(ObjectId object) {
  object = facts_.objects.object_behind(object);
  if (ObjectNames::is_heap(object)) return origin_of_context_[facts_.objects.context_of(object)];
  const auto seen = origin_of_global_.find(object);
  if (seen != origin_of_global_.end()) return seen->second;
  const ObjectPlace place = facts_.objects.place_of(object);
  if (place.kind != RegionKind::module) return intern({place.kind});
  Origin origin{RegionKind::module, {place.context_or_module, 0}};
  if (const auto variable = symbols_[place.context_or_module].get()->variable_at(place.address)) {
    origin.pc.offset = variable->offset;
    origin.place.function = variable->name;
    origin.allocated_bytes = variable->size_bytes;
  }
  return origin_of_global_[object] = intern(origin);
}

}  // namespace refprof
