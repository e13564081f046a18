// Sketches a nest of loops anew, swapped or tiled, from the headers in the user's source.
#include "features/advise/loop_headers.h"
#include "features/show/places.h"

namespace refprof {

namespace {

class NestWriter {
 public:
  NestWriter(const Sketch& sketch, size_t loops) : sketch_(sketch) {
    SourceText source(sketch.advice.profile);
    const LoopHeaders found = loop_headers_of(sketch, source, loops);
    headers_ = found.texts;
    outermost_ = found.place;
    for (size_t level = 0; level < loops; ++level) {
      counted_.push_back(counted_loop_in(headers_[level], sketch.language));
      if (headers_[level].empty())
        headers_[level] = level == 0 ? "the outer loop" : "the inner loop";
    }
  }

  std::string interchange() {
    for (size_t level = 1; level < headers_.size(); ++level) free_from(0, level);
    std::rotate(headers_.begin(), headers_.begin() + 1, headers_.end());
    remark(
        "What stood between these loops gets a loop of its own, before or after them.\n"
        "A sum that the inner loop kept in a variable goes into an array.");
    return text();
  }

  std::string tiles(const std::vector<size_t>& levels) {
    std::vector<std::string> over_tiles;
    for (const size_t level : levels) {
      for (size_t outer = level; outer-- > 0;) free_from(outer, level);
      over_tiles.push_back(cut_into_tiles(level));
    }
    headers_.insert(headers_.begin(), over_tiles.begin(), over_tiles.end());
    if (is_fortran()) remark("Declare the new variables as integers.");
    return text();
  }

 private:
  bool is_fortran() const { return sketch_.is_in(SourceLanguage::fortran); }
  void remark(const std::string& words) { index_or_append(remarks_, sketch_.comment(words)); }

  std::string header_of(const CountedLoop& loop, uint64_t step = 1) const {
    const char* equal = loop.includes_bound ? "=" : "";
    const std::string range = fmt::format("{}..{}{}", loop.first, equal, loop.bound);
    const std::string c =
        fmt::format("for ({0}{1} = {2}; {1} <{3} {4}; {1}{5})", loop.type, loop.variable,
                    loop.first, equal, loop.bound, step == 1 ? "++" : fmt::format(" += {}", step));
    return sketch_.pick(
        c, c,
        fmt::format("for {} in {}", loop.variable,
                    step == 1 ? range : fmt::format("({}).step_by({})", range, step)),
        fmt::format("do {} = {}, {}{}", loop.variable, loop.first, loop.bound,
                    step == 1 ? "" : fmt::format(", {}", step)));
  }

  /// A loop can move outside another only if its bounds do not depend on that one. So it gets its
  /// widest bounds, and the body skips the turns that this adds.
  void free_from(size_t outer_level, size_t level) {
    const std::optional<CountedLoop>& outer = counted_[outer_level];
    std::optional<CountedLoop>& loop = counted_[level];
    if (!outer || !loop) {
      remark("If a loop's bounds depend on one that is now inside it, work them out anew.");
      return;
    }
    const auto widen = [&](std::string& end, const char* outside, const std::string& outer_end,
                           const std::string& stand_in) {
      if (!mentions(end, outer->variable)) return;
      const std::string test = fmt::format("{} {} {}", loop->variable, outside, end);
      const std::string c = "if (" + test + ") continue;";
      guards_.push_back(
          sketch_.pick(c, c, "if " + test + " { continue; }", "if (" + test + ") cycle"));
      const bool rises = end.starts_with(outer->variable) && end.find_first_of("[(*/%") == end.npos;
      end = rises ? with_value(end, outer->variable, outer_end) : stand_in + loop->variable;
      headers_[level] = header_of(*loop);
      remark("The nest is faster still if the test becomes a bound of the innermost loop.");
    };
    widen(loop->first, "<", outer->first, "least_");
    widen(loop->bound, loop->includes_bound ? ">" : ">=", outer->bound, "most_");
  }

  /// Confines the loop to one tile, and returns the header of the loop over the tiles.
  std::string cut_into_tiles(size_t level) {
    const uint64_t size = sketch_.finding.tile_size;
    const std::optional<CountedLoop>& counted = counted_[level];
    if (!counted) {
      const std::string whole = headers_[level];
      headers_[level] += ", within its tile";
      return fmt::format("each tile of {} turns of {}", size, whole);
    }
    const CountedLoop& loop = *counted;
    CountedLoop over = loop;
    over.variable += "_tile";
    if (over.type.empty()) over.type = "__typeof__(" + loop.variable + ") ";
    const std::string c =
        fmt::format("for ({0}{1} = {2}; {1} <{3} {4} && {1} < {2} + {5}; {1}++)", loop.type,
                    loop.variable, over.variable, loop.includes_bound ? "=" : "", loop.bound, size);
    headers_[level] = sketch_.pick(
        c, c,
        fmt::format("for {0} in {1}..({1} + {2}).min({3}{4})", loop.variable, over.variable, size,
                    loop.bound, loop.includes_bound ? " + 1" : ""),
        fmt::format("do {0} = {1}, min({1} + {2}, {3})", loop.variable, over.variable, size - 1,
                    loop.bound));
    return header_of(over, size);
  }

  std::string text() const {
    const Catalog& catalog = sketch_.advice.profile.catalog;
    const Pc& pc = catalog.instructions[sketch_.traversal.pc].pc;
    const std::string place = loop_place(sketch_.advice, sketch_.traversal);
    std::string opening =
        sketch_.comment(outermost_.line == 0 ? "In place of the loops around " + place + ':'
                                             : "In place of the loops from " +
                                                   short_place(catalog, pc, outermost_) + " on:") +
        '\n';
    std::string closing;
    std::string indent;
    for (const std::string& header : headers_) {
      opening += indent + header + (is_fortran() ? "\n" : " {\n");
      closing.insert(0, '\n' + indent + (is_fortran() ? "end do" : "}"));
      indent += "  ";
    }
    for (const std::string& guard : guards_) opening += indent + guard + '\n';
    for (const std::string& words : remarks_) closing += '\n' + words;
    return opening + indent + sketch_.comment("The body, with " + place + '.') + closing;
  }

  const Sketch& sketch_;
  /// These two go from the outermost loop inwards.
  std::vector<std::string> headers_;
  std::vector<std::optional<CountedLoop>> counted_;
  Frame outermost_;
  std::vector<std::string> guards_;
  std::vector<std::string> remarks_;
};

}  // namespace

std::string sketch_interchange(const Sketch& sketch) {
  return NestWriter(sketch, sketch.traversal.evidence.column_walk->depth + 1).interchange();
}

std::string sketch_tiles(const Sketch& sketch) {
  const Evidence& evidence = sketch.traversal.evidence;
  // A column walk is tiled both ways. An array that is read again is cut along its own outer loop.
  if (const std::optional<ColumnWalk>& walk = evidence.column_walk)
    return NestWriter(sketch, walk->depth + 1).tiles({0, walk->depth});
  return NestWriter(sketch, evidence.reread->goes_by_rows() ? 3 : 2).tiles({1});
}

}  // namespace refprof
