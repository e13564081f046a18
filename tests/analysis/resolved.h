// Collects the references that a test trace resolves to.
#pragma once

#include <vector>

#include "program/objects/resolver.h"
#include "support/test_trace.h"

namespace refprof {

class Resolved final : public ReferenceSink {
 public:
  explicit Resolved(const TestTrace& trace, const ReferenceOptions& options = {}) {
    Resolver resolver(options, facts, *this);
    trace.play(resolver);
    resolver.flush();
  }

  void on_references(uint32_t thread, std::span<const Reference> batch) override {
    references.insert(references.end(), batch.begin(), batch.end());
    threads.resize(references.size(), thread);
  }

  RunFacts facts;
  std::vector<Reference> references;
  /// For each reference.
  std::vector<uint32_t> threads;
};

}  // namespace refprof
