// Defines the columns and rows of each table.
#include "features/study/study_report.h"

#include <absl/strings/str_replace.h>

#include <cmath>
#include <numeric>

#include "base/error.h"
#include "features/show/places.h"
#include "features/show/run_notes.h"

namespace refprof {

namespace {

using RowSink = StudyTable::RowSink;

/// The figures of one program by one engine.
struct Subject {
  const StudyOptions& options;
  const ProgramResults& program;
  const EngineFigures& figures;

  const std::string& input(size_t index) const { return program.inputs[index].name; }
  Json inputs(const std::vector<size_t>& indices) const {
    return json_list(indices, [&](size_t index) { return input(index); });
  }
};

Json figure(std::optional<double> value) {
  return value ? amount(std::round(*value * 1e6) / 1e6) : Json();
}

/// The mean of the values that `value_of` gives for some of the items.
template <typename Items, typename ValueOf>
Json mean_figure(const Items& items, ValueOf value_of) {
  std::vector<double> values;
  for (const auto& item : items) {
    if (const std::optional<double> value = std::invoke(value_of, item)) values.push_back(*value);
  }
  if (values.empty()) return {};
  return figure(std::accumulate(values.begin(), values.end(), 0.0) / double(values.size()));
}

Json joined(Json cells, const Json& more) {
  cells.insert(cells.end(), more.begin(), more.end());
  return cells;
}

Json overlap_cells(const std::optional<Overlaps>& it) {
  if (!it) return {nullptr, nullptr, nullptr, nullptr};
  return {figure(it->exact), figure(it->set), figure(it->hybrid), figure(it->instruction)};
}

/// One prefetcher's misses as a share of the misses without prefetching.
std::optional<double> relative(const std::optional<MissCounts>& it, uint64_t MissCounts::*kind) {
  if (!it || (kind == &MissCounts::expected && it->train_inputs == 0)) return std::nullopt;
  return it->base == 0 ? 1 : static_cast<double>((*it).*kind) / static_cast<double>(it->base);
}

Json best_input(const Subject& subject, const InputChoice& choice) {
  return choice.best ? Json(subject.input(*choice.best)) : Json();
}

void summary_rows(const Subject& subject, const RowSink& add) {
  const EngineFigures& figures = subject.figures;
  const auto focus =
      std::ranges::find(figures.lengths, subject.options.focus_length, &LengthFigures::length);
  Json cells = joined(Json::array({subject.program.inputs.size()}), overlap_cells(focus->mean));
  cells.push_back(mean_figure(figures.training, [](const TrainingSpread& it) {
    return it.training == Training::scaled && it.match == Match::exact ? std::optional(it.mean)
                                                                       : std::nullopt;
  }));
  cells.push_back(mean_figure(figures.categories.by_input, &CategoryShares::stability));
  for (const auto kind : {&MissCounts::stride, &MissCounts::ideal, &MissCounts::expected}) {
    cells.push_back(mean_figure(figures.misses, [&](auto& it) { return relative(it, kind); }));
  }
  const bool chosen = !figures.choices.empty();
  cells.push_back(chosen ? best_input(subject, figures.choices.front()) : Json());
  cells.push_back(chosen ? subject.inputs(figures.choices.front().smallest_set) : Json());
  add(cells);
}

void profile_rows(const Subject& subject, const RowSink& add) {
  for (const LengthFigures& at : subject.figures.lengths) {
    for (size_t input = 0; input < at.profiles.size(); ++input) {
      const ProfileFacts& it = at.profiles[input];
      add({at.length, subject.input(input), figure(it.coverage), it.threshold, it.streams,
           it.signatures});
    }
  }
}

void pair_rows(const Subject& subject, const RowSink& add) {
  for (const LengthFigures& at : subject.figures.lengths) {
    for (const InputPair& pair : at.pairs) {
      add(joined({at.length, subject.input(pair.first), subject.input(pair.second)},
                 overlap_cells(pair.overlaps)));
    }
  }
}

void length_rows(const Subject& subject, const RowSink& add) {
  for (const LengthFigures& at : subject.figures.lengths) {
    if (at.mean) add(joined(Json::array({at.length}), overlap_cells(at.mean)));
  }
}

void training_rows(const Subject& subject, const RowSink& add) {
  for (const TrainingSpread& it : subject.figures.training) {
    add({name_of(it.training), name_of(it.match), figure(it.mean), figure(it.best),
         figure(it.worst)});
  }
}

void category_rows(const Subject& subject, const RowSink& add) {
  size_t input = 0;
  for (const CategoryShares& it : subject.figures.categories.by_input) {
    add({subject.input(input++), figure(it.same_order), figure(it.same_set), figure(it.unmatched),
         figure(it.stability)});
  }
}

/// "perl+0x1a2b 0x1a30 libc.so.6+0x40": a module is named where it changes.
std::string pcs_in_brief(const Catalog& catalog, const std::vector<PcId>& pcs) {
  std::string text;
  const Pc* previous = nullptr;
  for (const PcId id : pcs) {
    const Pc& pc = catalog.instructions[id].pc;
    if (previous != nullptr) text += ' ';
    const bool same = previous != nullptr && previous->module == pc.module;
    text += same ? hex(pc.offset) : describe(catalog.modules, pc);
    previous = &pc;
  }
  return text;
}

void signature_rows(const Subject& subject, size_t top, const RowSink& add) {
  const Catalog& catalog = subject.figures.categories.catalog;
  const std::span all(subject.figures.categories.signatures);
  for (const CategorisedSignature& it : all.first(std::min(top, all.size()))) {
    add({figure(it.share), name_of(it.category), it.inputs, it.pcs.size(),
         describe(catalog, catalog.instructions[it.pcs.front()]), pcs_in_brief(catalog, it.pcs)});
  }
}

void choice_rows(const Subject& subject, const RowSink& add) {
  for (const InputChoice& it : subject.figures.choices) {
    add({name_of(it.match), best_input(subject, it), figure(it.best_overlap),
         subject.inputs(it.smallest_set), figure(it.loss)});
  }
}

void miss_rows(const Subject& subject, const RowSink& add) {
  for (size_t input = 0; input < subject.figures.misses.size(); ++input) {
    const std::optional<MissCounts>& it = subject.figures.misses[input];
    if (!it) continue;
    const auto rate = [&](uint64_t misses) { return figure(percent(misses, it->accesses)); };
    const bool trained = it->train_inputs > 0;
    add({subject.input(input), it->accesses, it->base, it->stride, it->ideal,
         trained ? Json(it->expected) : Json(), rate(it->base), rate(it->stride), rate(it->ideal),
         trained ? rate(it->expected) : Json()});
  }
}

void input_rows(const StudyResults& results, const RowSink& add) {
  for (const ProgramResults& program : results.programs) {
    for (const StudiedInput& it : program.inputs) {
      add({program.name, it.name, it.references, it.run.allocations, notes_of_input(it)});
    }
  }
}

void failure_rows(const StudyResults& results, const RowSink& add) {
  for (const StudyFailure& it : results.failures) {
    add({it.program, it.input, it.step, it.cause, it.log});
  }
}

/// A table whose rows start with the program and the engine.
StudyTable by_subject(const StudyResults& results, std::string name,
                      std::vector<std::string> columns,
                      const std::function<void(const Subject&, const RowSink&)>& rows) {
  columns.insert(columns.begin(), {"program", "engine"});
  return {std::move(name), std::move(columns), [&results, rows](const RowSink& add) {
            for (const ProgramResults& program : results.programs) {
              for (const EngineFigures& figures : program.engines) {
                rows({results.options, program, figures}, [&](const Json& cells) {
                  add(joined(Json::array({program.name, name_of(figures.engine)}), cells));
                });
              }
            }
          }};
}

}  // namespace

Json StudyTable::records() const {
  Json list = Json::array();
  rows([&](const Json& cells) {
    REFPROF_ASSERT(cells.size() == columns.size());
    Json& record = list.emplace_back();
    for (size_t column = 0; column < columns.size(); ++column) {
      record[columns[column]] = cells.at(column);
    }
  });
  return list;
}

std::vector<std::string> notes_of_input(const StudiedInput& input) {
  std::vector<std::string> notes = run_notes(input.run);
  for (std::string& note : notes) absl::StrReplaceAll({{"--memory-limit", "memory_limit"}}, &note);
  return notes;
}

std::vector<StudyTable> study_tables(const StudyResults& results, size_t top_signatures) {
  return {
      by_subject(results, "summary",
                 {"inputs", "exact", "set", "hybrid", "instruction", "merged", "stability",
                  "stride", "ideal", "expected", "best_input", "smallest_set"},
                 summary_rows),
      {"inputs",
       {"program", "input", "references", "allocations", "notes"},
       std::bind_front(input_rows, std::cref(results))},
      by_subject(results, "profiles",
                 {"length", "input", "coverage", "threshold", "streams", "signatures"},
                 profile_rows),
      by_subject(results, "pairs",
                 {"length", "first", "second", "exact", "set", "hybrid", "instruction"}, pair_rows),
      by_subject(results, "lengths", {"length", "exact", "set", "hybrid", "instruction"},
                 length_rows),
      by_subject(results, "training", {"train", "match", "mean", "best", "worst"}, training_rows),
      by_subject(results, "categories",
                 {"input", "same_order", "same_set", "unmatched", "stability"}, category_rows),
      by_subject(results, "signatures", {"share", "category", "inputs", "length", "start", "pcs"},
                 [top_signatures](const Subject& subject, const RowSink& add) {
                   signature_rows(subject, top_signatures, add);
                 }),
      by_subject(results, "choices",
                 {"match", "best_input", "best_overlap", "smallest_set", "loss"}, choice_rows),
      by_subject(results, "misses",
                 {"input", "accesses", "base", "stride", "ideal", "expected", "base_rate",
                  "stride_rate", "ideal_rate", "expected_rate"},
                 miss_rows),
      {"failures",
       {"program", "input", "step", "cause", "log"},
       std::bind_front(failure_rows, std::cref(results))}};
}

}  // namespace refprof
