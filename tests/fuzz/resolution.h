// Takes what a fuzzed reader delivers through the resolver, as the commands do.
#pragma once

#include "program/objects/resolver.h"

namespace refprof {

/// A resolver whose options vary with the input.
class Resolution final : public ReferenceSink {
 public:
  explicit Resolution(size_t choices)
      : choices_(choices),
        resolver_({.keep_stack = (choices & 1) != 0,
                   .granularity = (choices & 2) != 0 ? Granularity::line : Granularity::object},
                  facts_, *this) {}

  Resolver& resolver() { return resolver_; }
  void on_references(uint32_t /*thread*/, std::span<const Reference> references) override {
    for (const Reference& reference : references) {
      facts_.objects.place_of(object_of(reference.element));
    }
  }
  bool follows_heap() const override { return (choices_ & 4) != 0; }
  bool follows_pointers() const override { return (choices_ & 8) != 0; }

 private:
  size_t choices_;
  RunFacts facts_;
  Resolver resolver_;
};

}  // namespace refprof
