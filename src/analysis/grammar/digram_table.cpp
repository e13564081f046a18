#include "analysis/grammar/digram_table.h"

namespace refprof {

void DigramTable::grow(NodeArena& nodes) {
  // Refilling from the nodes lets the old table go before the new one is touched.
  pages_ = PageBuffer(2 * pages_.bytes());
  bucket_mask_ = 2 * bucket_mask_ + 1;
  size_ = 0;
  constexpr uint32_t kPrefetchDistance = 32;
  for (NodeIndex node = 0; node < nodes.extent(); ++node) {
    const NodeIndex ahead = node + kPrefetchDistance;
    if (ahead + kPrefetchDistance < nodes.extent()) {
      __builtin_prefetch(&nodes[nodes[ahead + kPrefetchDistance].next]);
      prefetch(digram_at(nodes, ahead));
    }
    if (nodes[node].is_indexed()) insert(nodes, node);
  }
}

}  // namespace refprof
