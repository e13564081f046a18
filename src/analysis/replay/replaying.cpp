#include "analysis/replay/replaying.h"

#include "analysis/profile/compatibility.h"
#include "base/error.h"

namespace refprof {

Source for_replays(Source source) {
  source.keeps_values = source.keeps_registers = true;
  source.allocation_limit = kReplayedAllocations;
  return source;
}

Replay replay_of(Rereader& passes, const ReferenceOptions& options, Progress& progress) {
  return [&](ReferenceSink& sink, const char* activity) {
    Source again = passes.next();
    again.activity = activity;
    RunFacts same_facts;
    read_references(again, options, same_facts, sink, progress);
  };
}

void require_one_build(const std::string& first_name, const std::vector<Module>& first_modules,
                       const Source& source, const RunFacts& facts) {
  if (const auto difference = build_difference(first_modules, facts.code.modules())) {
    fail("{} and {} are not of one program: {}", first_name, source.name(), *difference);
  }
}

}  // namespace refprof
