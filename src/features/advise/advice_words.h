// The sentences and code sketches of advice, which every format shares.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "features/advise/advice.h"

namespace refprof {

/// "a", "a and b", "a, b and c".
std::string in_prose(std::vector<std::string> items);

/// "book.cpp:79".
std::string place_of(const Advice& advice, PcId pc);
/// The user's line that stands for the traversal.
Frame loop_frame(const Advice& advice, const Traversal& traversal);
std::string loop_place(const Advice& advice, const Traversal& traversal);
/// "the allocation at book.cpp:54", "the global table".
std::string site_name(const Advice& advice, const Site& site);
/// The allocation's place, or the variable's name.
std::string site_place(const Advice& advice, const Site& site);

/// The index of the field that holds that byte of one of the site's blocks.
std::optional<uint32_t> field_at(const Site& site, uint64_t offset);
std::vector<std::string> field_names(const Site& site, std::span<const uint32_t> fields);
/// "list" if the traversal follows one link field, and else "structure".
std::string_view instance_noun(const Traversal& traversal);

/// "41% of memory stall time: a list walk through Order::next at book.cpp:79."
std::string traversal_headline(const Advice& advice, const Traversal& traversal);
/// Sentences on where the traversal's nodes come from, which fields it uses, and its order.
std::string traversal_evidence(const Advice& advice, const Traversal& traversal);
/// Names the threads, the bytes and the lines of code, and says which kind of sharing it is.
std::string sharing_sentence(const Advice& advice, const SharedLine& line);
/// Says that the site's type is unsure, why, and how to name it. Empty if the type is known.
std::string type_doubt(const Advice& advice, const Site& site);

/// "Give each list its own pool and split off the cold fields".
std::string finding_action(const Advice& advice, const Finding& finding);
/// The action, followed by the gain that it gives the loop.
std::string finding_advice(const Advice& advice, const Finding& finding);
/// What calls for the change, beyond the traversal's evidence. It may be empty.
std::string finding_reason(const Advice& advice, const Finding& finding);
/// What the user has to make sure of before making it. It may be empty.
std::string finding_check(const Advice& advice, const Finding& finding);
/// "1.20x to 1.55x".
std::string range_text(const GainRange& range);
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
/// Paragraphs on true sharing, and for a run without findings on where its time goes, whether
/// memory limits it, what was tried, what a larger input would show and what refprof cannot see.
std::vector<std::string> advice_diagnosis(const Advice& advice);
/// How many findings there are, or what it means that there is none.
std::string advice_verdict(const Advice& advice);

/// Code that shows the change, with the program's own type and field names: a few lines for each of
/// its parts. The last line has no line end.
std::vector<std::string> sketch_parts(const Advice& advice, const Finding& finding);

/// The parts of the sketch, with blank lines between them.
std::string sketch_text(const Advice& advice, const Finding& finding);

}  // namespace refprof
