#include "analysis/profile/named_grammar.h"

#include "analysis/profile/profile_builder.h"

namespace refprof {

NamedGrammar GrammarBuilder::finish(const TraceEnd& end) {
  NamedGrammar grammar{.run = describe_run(facts_, end), .streams = engine_.finish()};
  Namer namer(facts_);
  namer.name_code();
  grammar.objects = identify_objects(grammar.streams.terminals, facts_.objects, namer);
  grammar.catalog = std::move(namer.catalog());
  return grammar;
}

}  // namespace refprof
