#pragma once

// The sentences of advice, which every format shares.

#include <span>
#include <string>
#include <vector>

#include "features/advise/advice.h"

namespace refprof {

std::string loop_place(const Advice& advice, const Traversal& traversal);
/// The allocation's place, or the variable's name.
std::string site_place(const Advice& advice, const Site& site);

/// The cache line of the machine that the advice is for.
inline uint64_t line_bytes(const Advice& advice) { return advice.machine.levels[0].line_bytes; }
std::vector<std::string> field_names(const Site& site, std::span<const uint32_t> fields);
/// "list" if it follows one link, and else "structure".
std::string_view instance_noun(const Traversal& traversal);

/// "41% of memory stall time: a list walk through Order::next at book.cpp:79."
std::string traversal_headline(const Advice& advice, const Traversal& traversal);
/// What was seen of it, in sentences.
std::string traversal_evidence(const Advice& advice, const Traversal& traversal);
/// That the type is unsure, why, and the remedy. Empty if it is sure.
std::string type_doubt(const Advice& advice, const Site& site);

/// "Give each list its own pool and split off the cold fields".
std::string finding_action(const Advice& advice, const Finding& finding);
/// The action, and what it does for the loop.
std::string finding_advice(const Advice& advice, const Finding& finding);
/// What it does for the run.
std::string finding_prediction(const Finding& finding);
/// Whether it holds on every input. Empty if there is one.
std::string finding_inputs(const Advice& advice, const Finding& finding);

/// A place in the source that a traversal's findings concern.
struct SourceMark {
  /// "loop", "library" or "allocation".
  std::string_view role;
  Pc pc;
  Frame frame;
};
std::vector<SourceMark> source_marks(const Advice& advice, const Traversal& traversal);

/// Those of the advice, and how its run ended.
std::vector<std::string> advice_notes(const Advice& advice);
/// How many findings there are, or what it means that there is none.
std::string advice_verdict(const Advice& advice);

}  // namespace refprof
