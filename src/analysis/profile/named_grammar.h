#pragma once

#include <vector>

#include "analysis/profile/profile.h"
#include "analysis/streams/whole_program_streams.h"
#include "program/objects/resolver.h"

namespace refprof {

/// A run's Whole Program Streams, with the names of their terminals.
struct NamedGrammar {
  Run run;
  Catalog catalog;
  WholeProgramStreams streams;
  /// For each terminal.
  std::vector<StreamObject> objects;
};

class GrammarBuilder final : public ReferenceSink {
 public:
  explicit GrammarBuilder(RunFacts& facts) : facts_(facts) {}

  bool needs_only_elements() const override { return true; }
  void on_elements(uint32_t thread, std::span<const Element> elements,
                   uint64_t /*stores*/) override {
    engine_.add(thread, elements);
  }
  NamedGrammar finish(const TraceEnd& end);

 private:
  RunFacts& facts_;
  SequiturEngine engine_;
};

}  // namespace refprof
