#pragma once

#include "analysis/profile/named_grammar.h"
#include "base/file.h"

namespace refprof {

/// Every rule of every thread, then what each terminal is.
void write_grammar_text(const NamedGrammar& named, File& out);

/// The DAG of each thread's `top` rules that derive the most references.
std::string grammar_as_dot(const NamedGrammar& grammar, size_t top);

}  // namespace refprof
