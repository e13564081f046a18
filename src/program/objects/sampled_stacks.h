// The call stacks at which a run was sampled, each with the time and the accesses that it stands
// for.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "base/ids.h"
#include "input/trace/event.h"
#include "program/objects/code_map.h"

namespace refprof {

class SampledStacks {
 public:
  struct Stack {
    /// The instruction, and then the calls that led to it.
    std::vector<PcId> calls;
    double cpu_ns = 0;
    double accesses = 0;
  };

  void add(const Sample& sample, CodeMap& code) {
    if (sample.calls.empty()) return;
    std::vector<PcId> calls;
    calls.reserve(sample.calls.size());
    for (const uint64_t address : sample.calls) calls.push_back(code.intern(address));
    Stack& stack = stacks_[find_or_append(indices_, calls, stacks_, Stack{calls})];
    stack.cpu_ns += static_cast<double>(sample.cpu_ns);
    stack.accesses += static_cast<double>(sample.accesses);
  }

  /// In the order of their first samples.
  const std::vector<Stack>& all() const { return stacks_; }

 private:
  std::vector<Stack> stacks_;
  absl::flat_hash_map<std::vector<PcId>, uint32_t> indices_;
};

}  // namespace refprof
