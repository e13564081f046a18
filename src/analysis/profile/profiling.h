#pragma once

#include "analysis/profile/named_grammar.h"
#include "analysis/profile/source.h"

namespace refprof {

class ProfileBuilder;

/// The builder must have only one variant.
Profile finish_profile(ProfileBuilder& builder, const TraceEnd& end, Progress& progress);

Profile profile_source(Source source, const AnalysisOptions& options, Progress& progress);

NamedGrammar grammar_of(const Source& source, const ReferenceOptions& options, Progress& progress);

}  // namespace refprof
