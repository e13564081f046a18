// Looks for large blocks and globals behind the hot loads, whose visits are scattered.
#include "features/show/places.h"
#include "features/tune/proposals.h"

namespace refprof {
namespace {

/// A real input makes a block larger than it is in training.
constexpr uint64_t kLeastBlockBytes = 512 << 10;
constexpr uint64_t kLeastZeroedBytes = 4 << 20;

uint64_t zeroed_bytes_of(const Module& module) {
  uint64_t bytes = 0;
  if (const std::optional<ElfFile> file = ElfFile::open_build(module.path, module.identity)) {
    for (const GElf_Phdr& it : file->segments())
      bytes += it.p_type == PT_LOAD ? it.p_memsz - it.p_filesz : 0;
  }
  return bytes;
}

}  // namespace

void propose_huge_pages(const Replay& replay, std::span<const HotLoad> loads, Tuning& tuning) {
  const Catalog& catalog = replay.recording().namer().catalog();
  const std::vector<AllocationContext>& contexts = replay.recording().facts().objects.contexts();
  std::vector<TunedPages>& proposed = tuning.proposals.large_data;
  for (const HotLoad& load : loads) {
    const Origin& origin = catalog.origins[replay.sites()[load.site].origin];
    const auto propose = [&](PlanHugePages::Kind kind, const Pc& pc, uint64_t bytes) {
      const Module& module = catalog.modules[pc.module];
      if (module.identity.empty() || proposed.size() == kMaxHugeSites) return;
      const TunedPages pages{
          {kind, {tuning.number_of(module), pc.offset}, describe(catalog, origin)}};
      TunedPages& it = proposed[index_or_append(
          proposed, pages, [](const TunedPages& any) { return any.plan.call; })];
      it.bytes = std::max(it.bytes, bytes);
    };
    if (origin.kind == RegionKind::module) {
      const uint64_t bytes = zeroed_bytes_of(catalog.modules[origin.pc.module]);
      if (bytes >= kLeastZeroedBytes)
        propose(PlanHugePages::Kind::globals, {origin.pc.module}, bytes);
    }
    for (size_t at = 0; at < contexts.size(); ++at) {
      const AllocationContext& context = contexts[at];
      if (replay.sites().sites_of_contexts()[at] != load.site ||
          context.most_bytes < kLeastBlockBytes || context.in_pool || context.calls.empty()) {
        continue;
      }
      const Pc& call = catalog.instructions[context.calls.front()].pc;
      propose(PlanHugePages::Kind::site, {call.module, call.offset + 1}, context.most_bytes);
    }
  }
}

}  // namespace refprof
