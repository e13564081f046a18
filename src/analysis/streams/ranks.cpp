// Ranks an instruction by its shape, or by its offset if its code cannot be read.
#include "analysis/streams/ranks.h"

#include "base/bytes.h"
#include "program/code/shapes.h"

namespace refprof {

Ranks::ModuleFile& Ranks::file_of(const CodeMap& code, uint32_t module) {
  const auto [entry, is_new] = files_.try_emplace(module);
  if (const auto& [path, identity] = code.modules()[module]; is_new && !identity.empty())
    entry->second.elf = ElfFile::open_build(path, identity);
  return entry->second;
}

ObjectId Ranks::variable_of(const RunFacts& facts, ObjectId object) {
  const ObjectPlace place = facts.objects.place_of(object);
  if (place.kind != RegionKind::module) return object;
  auto& [elf, symbols] = file_of(facts.code, place.context_or_module);
  if (!elf) return object;
  if (!symbols) symbols.emplace(std::vector<const ElfFile*>{&*elf});
  const Symbol* variable = symbols->variables().find(place.address);
  return variable != nullptr ? object - (place.address - variable->start) : object;
}

void Ranks::rank(const RunFacts& facts, Element first) {
  if (of_pc_[pc_of(first)] != 0) return;
  const Pc& pc = facts.code.pcs()[pc_of(first)];
  const std::optional<ElfFile>& elf = file_of(facts.code, pc.module).elf;
  if (!elf && pc.module != 0)
    index_or_append(unread_modules_, facts.code.modules()[pc.module].identity);
  const uint64_t shape =
      elf ? shape_of(elf->bytes_at(pc.offset)) : hash_bytes(bytes_of(pc.offset)) >> 32 | 1;
  of_pc_[pc_of(first)] = shape << 32 | (variable_of(facts, object_of(first)) & UINT32_MAX);
}

}  // namespace refprof
