// A run's Whole Program Streams, with the names of their terminals, for `refprof grammar`.
#pragma once

#include <vector>

#include "analysis/profile/profile.h"
#include "analysis/streams/whole_program_streams.h"
#include "program/objects/recording.h"

namespace refprof {

struct NamedGrammar {
  Run run;
  Catalog catalog;
  WholeProgramStreams streams;
  /// For each terminal.
  std::vector<StreamObject> objects;
};

/// Makes the recording's first pass.
NamedGrammar grammar_of(Recording& recording);

}  // namespace refprof
