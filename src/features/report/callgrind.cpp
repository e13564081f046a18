// Writes samples in the format of Valgrind's "Callgrind Format Specification".
#include "features/report/samples.h"
#include "features/show/places.h"

namespace refprof {

namespace {

/// Compresses names as the format allows: "(3) main" at first use, then "(3)". KCachegrind takes
/// all uses of a number for one thing, so each key gets its own.
template <typename Key>
class CallgrindNames {
 public:
  std::string operator()(const Key& key, const std::string& name) {
    const auto [entry, is_new] = ids_.try_emplace(key, ids_.size() + 1);
    return is_new ? fmt::format("({}) {}", entry->second, name.empty() ? "???" : name)
                  : fmt::format("({})", entry->second);
  }
  std::string operator()(const Key& name) { return (*this)(name, name); }

 private:
  std::map<Key, size_t> ids_;
};

/// New names for the functions that callgrind_annotate would mix up. It adds up all that share a
/// name and a file, and counts inlined code under that code's own file.
std::map<FunctionKey, std::string> names_against_mixing(const Catalog& catalog,
                                                        const Samples& samples) {
  std::map<std::pair<std::string, std::string>, std::set<FunctionKey>> by_file_and_name;
  for (const SampleRow& sample : samples.rows) {
    const InlineChain frames = named_frames(catalog, sample.pc);
    const FunctionKey function(catalog, sample.pc, frames.back());
    by_file_and_name[{frames.front().file, function.name}].insert(function);
    by_file_and_name[{function.file, function.name}].insert(function);
  }
  std::set<FunctionKey> mixed;
  for (auto& [row, functions] : by_file_and_name) {
    if (functions.size() > 1) mixed.merge(functions);
  }
  return distinct_names(mixed);
}

}  // namespace

std::string samples_as_callgrind(const Profile& profile, const Samples& samples) {
  const Catalog& catalog = profile.catalog;
  std::map<PcId, std::array<int64_t, 2>> by_pc;
  std::array<int64_t, 2> totals{};
  for (const SampleRow& sample : samples.rows) {
    for (size_t measure = 0; measure < totals.size(); ++measure) {
      by_pc[sample.pc][measure] += sample.values[measure];
      totals[measure] += sample.values[measure];
    }
  }

  std::string text = "# callgrind format\nversion: 1\ncreator: refprof\n";
  if (profile.runs.size() == 1 && !profile.runs[0].command.empty()) {
    add_line(text, "cmd: {}", shell_quote(profile.runs[0].command));
  }
  text += "positions: instr line\n";
  for (const Measure& measure : samples.measures) {
    add_line(text, "event: {} : {}", measure.name, measure.description);
  }
  add_line(text, "events: {} {}", samples.measures[0].name, samples.measures[1].name);
  add_line(text, "summary: {}", fmt::join(totals, " "));

  const std::map<FunctionKey, std::string> renamed = names_against_mixing(catalog, samples);
  CallgrindNames<std::string> modules;
  CallgrindNames<std::string> files;
  CallgrindNames<FunctionKey> functions;
  for (const auto& [id, values] : by_pc) {
    const Pc& pc = catalog.instructions[id].pc;
    const InlineChain frames = named_frames(catalog, id);
    add_line(text, "ob={}", modules(catalog.exported_path(pc)));
    add_line(text, "fl={}", files(frames.back().file));
    const FunctionKey function(catalog, id, frames.back());
    add_line(
        text, "fn={}",
        functions(function, renamed.contains(function) ? renamed.at(function) : function.name));
    if (frames.front().file != frames.back().file) {
      add_line(text, "fi={}", files(frames.front().file));
    }
    add_line(text, "{:#x} {} {}", catalog.exported_pc(pc).offset, frames.front().line,
             fmt::join(values, " "));
  }
  return text;
}

}  // namespace refprof
