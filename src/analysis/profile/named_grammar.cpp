// Builds the grammars of a run, and names their terminals.
#include "analysis/profile/named_grammar.h"

#include "analysis/profile/profile_builder.h"

namespace refprof {

namespace {

struct GrammarFeed final : ReferenceSink {
  bool needs_only_elements() const override { return true; }
  void on_elements(uint32_t thread, std::span<const Element> elements,
                   uint64_t /*stores*/) override {
    engine.add(thread, elements);
  }

  SequiturEngine engine;
};

}  // namespace

NamedGrammar grammar_of(Recording& recording) {
  GrammarFeed feed;
  recording.read(feed);
  NamedGrammar grammar{.run = describe_run(recording.facts(), recording.end()),
                       .streams = feed.engine.finish()};
  Namer& namer = recording.namer();
  namer.name_code();
  grammar.objects = identify_objects(grammar.streams.terminals, recording.facts().objects, namer);
  grammar.catalog = namer.catalog();
  return grammar;
}

}  // namespace refprof
