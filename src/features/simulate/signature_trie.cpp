// Builds the trie from a profile, and matches its instructions with those of the run.
#include "features/simulate/signature_trie.h"

namespace refprof {

SignatureTrie::SignatureTrie(const Profile& profile) {
  const Catalog& catalog = profile.catalog;
  const auto is_used = [&](const Signature& it) { return it.runs >= profile.runs.size(); };
  for (uint32_t index = 0; index < profile.signatures.size(); ++index) {
    const Signature& signature = profile.signatures[index];
    if (!is_used(signature)) continue;
    for (size_t at = 1; at < signature.pcs.size(); ++at)
      successions_.emplace(signature.pcs[at - 1], signature.pcs[at]);
    Node node = 0;
    for (const PcId own_pc : signature.pcs) {
      const Pc& pc = catalog.instructions[own_pc].pc;
      own_pcs_[{catalog.modules[pc.module].identity, pc.offset}] = own_pc;
      const Node child = edges_.try_emplace({node, own_pc}, nodes_.size()).first->second;
      if (child == nodes_.size()) nodes_.emplace_back();
      if (nodes_[node].first_child == 0) nodes_[node] = {own_pc, child, nodes_[node].signature};
      node = child;
    }
    nodes_[node].signature = index;
    ++signature_count_;
  }
  for (const FlowEdge& edge : profile.signature_flow) {
    const Signature& from = profile.signatures[edge.from];
    const Signature& to = profile.signatures[edge.to];
    if (is_used(from) && is_used(to)) successions_.emplace(from.pcs.back(), to.pcs.front());
  }
}

void SignatureTrie::update(const CodeMap& code) {
  while (by_pc_.size() < code.pcs().size()) {
    const Pc& pc = code.pcs()[by_pc_.size()];
    const auto own = own_pcs_.find({code.modules()[pc.module].identity, pc.offset});
    by_pc_.push_back(own == own_pcs_.end() ? Watch()
                                           : Watch{own->second, find_edge(0, own->second)});
  }
}

}  // namespace refprof
