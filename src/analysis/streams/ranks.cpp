// Ranks an instruction by its shape, or by its offset if its code cannot be read.
#include "analysis/streams/ranks.h"

#include "base/bytes.h"
#include "program/code/shapes.h"

namespace refprof {

void Ranks::rank(const CodeMap& code, Element first) {
  if (of_pc_[pc_of(first)] != 0) return;
  const Pc& pc = code.pcs()[pc_of(first)];
  const auto [entry, is_new] = files_.try_emplace(pc.module);
  std::optional<ElfFile>& file = entry->second;
  if (const Module& module = code.modules()[pc.module]; is_new && !module.identity.empty()) {
    file = ElfFile::open_build(module.path, module.identity);
    if (!file) unread_modules_.push_back(module.identity);
  }
  const uint64_t shape =
      file ? shape_of(file->bytes_at(pc.offset)) : hash_bytes(bytes_of(pc.offset)) >> 32 | 1;
  of_pc_[pc_of(first)] = shape << 32 | (object_of(first) & UINT32_MAX);
}

}  // namespace refprof
