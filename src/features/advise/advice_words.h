// The sentences and code sketches of advice, which every format shares.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "features/advise/advice.h"

namespace refprof {

std::string loop_place(const Advice& advice, const Traversal& traversal);
/// The allocation's place, or the variable's name.
std::string site_place(const Advice& advice, const Site& site);

std::vector<std::string> field_names(const Site& site, std::span<const uint32_t> fields);
/// "list" if the traversal follows one link field, and else "structure".
std::string_view instance_noun(const Traversal& traversal);

/// "41% of memory stall time: a list walk through Order::next at book.cpp:79."
std::string traversal_headline(const Advice& advice, const Traversal& traversal);
/// Sentences on where the traversal's nodes come from, which fields it uses, and its order.
std::string traversal_evidence(const Advice& advice, const Traversal& traversal);
/// Says that the site's type is unsure, why, and how to name it. Empty if the type is known.
std::string type_doubt(const Advice& advice, const Site& site);

/// "Give each list its own pool and split off the cold fields".
std::string finding_action(const Advice& advice, const Finding& finding);
/// The action, followed by the gain that it gives the loop.
std::string finding_advice(const Advice& advice, const Finding& finding);
/// A sentence on the gain for the whole run.
std::string finding_prediction(const Finding& finding);
/// A sentence on whether the finding holds on every input. Empty if there is only one input.
std::string finding_inputs(const Advice& advice, const Finding& finding);

/// A place in the source that a traversal's findings concern.
struct SourceMark {
  /// "loop", "library" or "allocation".
  std::string_view role;
  Pc pc;
  Frame frame;
};
std::vector<SourceMark> source_marks(const Advice& advice, const Traversal& traversal);

/// The notes on the runs, followed by the adviser's own.
std::vector<std::string> advice_notes(const Advice& advice);
/// How many findings there are, or what it means that there is none.
std::string advice_verdict(const Advice& advice);

/// Code that shows the change, with the program's own type and field names: a few lines for each of
/// its parts. The last line has no line end.
std::vector<std::string> sketch_parts(const Advice& advice, const Finding& finding);

/// The parts of the sketch, with blank lines between them.
std::string sketch_text(const Advice& advice, const Finding& finding);

}  // namespace refprof
