// Sketches a loop anew, from the lines of the user's source where those can be read: swapped, tiled
// or with prefetches.
#include <set>

#include "features/advise/sketch.h"
#include "features/show/places.h"
#include "features/show/source_text.h"

namespace refprof {

namespace {

/// A compiler may give a loop's branch the line of its body.
constexpr uint32_t kMostLinesToHeader = 12;
constexpr size_t kSketchedPrefetches = 6;
/// Only fields within one aligned block of this size are sure to share a cache line.
constexpr uint64_t kMallocAlignment = 16;

class LoopWriter {
 public:
  explicit LoopWriter(const Sketch& sketch)
      : sketch_(sketch), catalog_(sketch.advice.profile.catalog), source_(sketch.advice.profile) {}

  std::string interchange() {
    std::vector<std::string> headers =
        headers_from_outside(sketch_.traversal.evidence.column_walk->depth + 1);
    std::ranges::rotate(headers, headers.begin() + 1);
    return preface() + nest(headers) + '\n' +
           sketch_.comment(
               "What stood between these loops gets a loop of its own, before or after them.\n"
               "A sum that the inner loop kept in a variable goes into an array.");
  }

  std::string tiles() {
    const Evidence& evidence = sketch_.traversal.evidence;
    const size_t depth = evidence.column_walk              ? evidence.column_walk->depth
                         : evidence.reread->goes_by_rows() ? 2
                                                           : 1;
    std::vector<std::string> headers = headers_from_outside(depth + 1);
    // A column walk is tiled both ways. An array that is read again is cut along its own outer
    // loop.
    const std::vector<size_t> tiled =
        evidence.column_walk ? std::vector{size_t{0}, depth} : std::vector{size_t{1}};
    std::vector<std::string> over_tiles;
    std::string remark;
    for (const size_t level : tiled) {
      const std::string name(1, static_cast<char>('i' + level));
      const CountedLoop loop =
          counted_loop_in(headers[level], sketch_.language)
              .value_or(CountedLoop{"long ", name, first_index(), name + "_count", is_fortran()});
      over_tiles.push_back(over_tiles_of(loop));
      headers[level] = within_tile_of(loop);
      const std::optional<CountedLoop> outer =
          counted_loop_in(original_outermost_, sketch_.language);
      if (level > 0 && outer && mentions(loop.first + ' ' + loop.bound, outer->variable)) {
        remark = '\n' + sketch_.comment(fmt::format("The bounds of {} depend on {}: let its tiles "
                                                    "span them all, and clip each to them.",
                                                    loop.variable, outer->variable));
      }
    }
    headers.insert(headers.begin(), over_tiles.begin(), over_tiles.end());
    return preface() + nest(headers) + remark;
  }

  std::string jump_pointers() const {
    const std::string& type = sketch_.type;
    const std::string field =
        sketch_.pick("struct " + type + "* jump;", type + "* jump;", "jump: *const " + type + ',',
                     "type(" + type + "), pointer :: jump");
    return fmt::format(
        "{}  {}\n{}{}", field,
        sketch_.comment(fmt::format(
            "A new field: the node that is visited {} steps later, or this one.", distance())),
        sketch_.comment(fmt::format(
            "Set it after building, and again when the order changes. In the loop at {}:",
            place())),
        prefetches_of_fields(
            sketch_.pick("node->jump->", "node->jump->", "(*node.jump).", "node%jump%"),
            sketch_.pick("*node->jump", "*node->jump", "*node.jump", "node%jump")));
  }

  std::string look_ahead() {
    std::string text = sketch_.comment(
        fmt::format("In the loop at {}, while {} more steps remain:", key_place(), distance()));
    if (!sketch_.site.is_array) {
      const std::string node = element("nodes", fmt::format("i + {}", distance()));
      return text + prefetches_of_fields(node + sketch_.pick("->", "->", ".", "%"), '*' + node);
    }
    std::set<std::string> written;
    std::vector<uint32_t> traversals = sketch_.finding.together;
    if (traversals.empty()) traversals.push_back(sketch_.finding.traversal);
    for (const uint32_t index : traversals) {
      const std::string later = later_element(sketch_.advice.traversals[index]);
      if (!written.insert(later).second) continue;
      text += index == sketch_.finding.traversal
                  ? prefetches_of_fields(later + (is_fortran() ? '%' : '.'), later)
                  : prefetch(later);
    }
    if (sketch_.traversal.evidence.key_load && sketch_.traversal.evidence.loops.size() > 1)
      text += '\n' + sketch_.comment("If the loop is short and the next one's keys follow its own, look ahead into those.");
    if (needs_index_function_)
      text += '\n' + sketch_.comment(
                         "index_of stands for the steps from a key to its index. Keep those free "
                         "of side effects.");
    return text;
  }

 private:
  bool is_fortran() const { return sketch_.is_in(SourceLanguage::fortran); }
  uint32_t distance() const { return sketch_.finding.change.prefetch_distance; }
  std::string first_index() const { return is_fortran() ? "1" : "0"; }
  std::string place() const { return loop_place(sketch_.advice, sketch_.traversal); }
  std::string key_place() const {
    const std::optional<PcId>& key = sketch_.traversal.evidence.key_load;
    return key ? place_of(sketch_.advice, *key) : place();
  }
  std::string line_of(PcId pc) {
    return source_.line_at(catalog_.instructions[pc].pc, user_frame(catalog_, pc));
  }
  std::string element(const std::string& array, const std::string& index) const {
    return is_fortran() ? array + '(' + index + ')' : array + '[' + index + ']';
  }

  /// The headers of the traversal's innermost loops. A comment stands for one that cannot be read.
  std::vector<std::string> headers_from_outside(size_t count) {
    const std::vector<Frame>& loops = sketch_.traversal.evidence.loops;
    const Pc& pc = catalog_.instructions[sketch_.traversal.pc].pc;
    std::vector<std::string> headers;
    Frame inner;
    for (size_t level = 0; level < count; ++level) {
      Frame frame = level < loops.size() ? loops[level] : inner;
      if (frame.file == inner.file && inner.line > 0)
        frame.line = std::min(frame.line, inner.line - 1);
      std::optional<std::string> header;
      for (uint32_t tries = 0; !header && frame.line > 0 && tries < kMostLinesToHeader; ++tries) {
        header = loop_header_in(source_.line_at(pc, frame), sketch_.language);
        if (!header) --frame.line;
      }
      if (header) outermost_ = inner = frame;
      headers.insert(headers.begin(),
                     header.value_or(level + 1 == count ? "the outer loop" : "the inner loop"));
    }
    original_outermost_ = headers.front();
    return headers;
  }

  std::string preface() const {
    const Pc& pc = catalog_.instructions[sketch_.traversal.pc].pc;
    return sketch_.comment(outermost_.line == 0
                               ? "In place of the loops around " + place() + ':'
                               : "In place of the loops from " +
                                     short_place(catalog_, pc, outermost_) + " on:") +
           '\n';
  }

  std::string nest(std::span<const std::string> headers) const {
    std::string opening;
    std::string closing;
    std::string indent;
    for (const std::string& header : headers) {
      opening += indent + header + (is_fortran() ? "\n" : " {\n");
      closing.insert(0, '\n' + indent + (is_fortran() ? "end do" : "}"));
      indent += "  ";
    }
    return opening + indent + sketch_.comment("The body, with " + place() + '.') + closing;
  }

  std::string over_tiles_of(const CountedLoop& loop) const {
    const std::string tile = loop.variable + "_tile";
    const uint64_t size = sketch_.finding.tile_size;
    const char* equal = loop.includes_bound ? "=" : "";
    const std::string c = fmt::format("for ({0}{1} = {2}; {1} <{3} {4}; {1} += {5})",
                                      loop.type.empty() ? "long " : loop.type, tile, loop.first,
                                      equal, loop.bound, size);
    return sketch_.pick(
        c, c,
        fmt::format("for {} in ({}..{}{}).step_by({})", tile, loop.first, equal, loop.bound, size),
        fmt::format("do {} = {}, {}, {}", tile, loop.first, loop.bound, size));
  }

  std::string within_tile_of(const CountedLoop& loop) const {
    const std::string tile = loop.variable + "_tile";
    const uint64_t size = sketch_.finding.tile_size;
    const std::string c =
        fmt::format("for ({0}{1} = {2}; {1} <{3} {4} && {1} < {2} + {5}; {1}++)", loop.type,
                    loop.variable, tile, loop.includes_bound ? "=" : "", loop.bound, size);
    return sketch_.pick(c, c,
                        fmt::format("for {0} in {1}..({1} + {2}).min({3}{4})", loop.variable, tile,
                                    size, loop.bound, loop.includes_bound ? " + 1" : ""),
                        fmt::format("do {0} = {1}, min({1} + {2}, {3})", loop.variable, tile,
                                    size - 1, loop.bound));
  }

  /// The element that the traversal will visit some steps later.
  std::string later_element(const Traversal& traversal) {
    const std::optional<Subscript> own = subscript_in(line_of(traversal.pc), sketch_.language);
    const std::string array = own ? own->array : "array";
    if (traversal.kind == WalkKind::stride)
      return element(array, fmt::format("{} + {} * step", own ? own->index : "i", distance()));
    const auto later_key = [&](const Subscript& key) {
      return element(key.array, fmt::format("{} + {}", key.index, distance()));
    };
    if (const auto key = own ? subscript_in(own->index, sketch_.language) : std::nullopt) {
      std::string index = own->index;
      const std::string now = element(key->array, key->index);
      if (const size_t at = index.find(now); at != std::string::npos)
        return element(array, index.replace(at, now.size(), later_key(*key)));
    }
    if (!traversal.evidence.key_load) return element(array, later_key({"index", "i"}));
    const std::string line = line_of(*traversal.evidence.key_load);
    std::optional<Subscript> key = subscript_in(line, sketch_.language);
    if (!key || key->array == array) {
      const std::string header = loop_header_in(line, sketch_.language).value_or(headers_from_outside(1)[0]);
      key = {range_in(header, sketch_.language).value_or("keys"), "i"};
      if (own && key->array != "keys" && mentions(header, own->index)) return element(array, later_key(*key));
    }
    needs_index_function_ = true;
    return element(array, "index_of(" + later_key(*key) + ')');
  }

  /// Fortran has no prefetch of its own.
  std::string prefetch(const std::string& object) const {
    const std::string address = object.starts_with('*') ? object.substr(1) : '&' + object;
    const std::string c = "__builtin_prefetch(" + address + ");";
    return '\n' + sketch_.pick(c, c,
                               "unsafe { std::arch::x86_64::_mm_prefetch::<3>(&" + object +
                                   " as *const _ as *const i8) };",
                               "call prefetch(" + object +
                                   ")  ! A C function that calls __builtin_prefetch.");
  }

  /// Lines that prefetch the hot fields, or else the whole. `node` ends in what selects a field.
  std::string prefetches_of_fields(const std::string& node, const std::string& whole) const {
    const TypeLayout& layout = sketch_.site.layout;
    const bool has_named_fields = sketch_.finding.change.fields == FieldChange::none &&
                                  layout.size_bytes > kMallocAlignment &&
                                  !(sketch_.site.is_array && layout.name.empty());
    std::string text;
    std::set<uint64_t> blocks;
    for (const uint32_t index : sketch_.traversal.hot_fields) {
      if (has_named_fields && blocks.size() < kSketchedPrefetches &&
          blocks.insert(layout.fields[index].offset / kMallocAlignment).second)
        text += prefetch(node + sketch_.member(index));
    }
    return text.empty() ? prefetch(whole) : text;
  }

  const Sketch& sketch_;
  const Catalog& catalog_;
  SourceText source_;
  /// Of the loops whose headers were read.
  Frame outermost_;
  std::string original_outermost_;
  bool needs_index_function_ = false;
};

}  // namespace

std::string sketch_interchange(const Sketch& sketch) { return LoopWriter(sketch).interchange(); }

std::string sketch_tiles(const Sketch& sketch) { return LoopWriter(sketch).tiles(); }

std::string sketch_prefetch(const Sketch& sketch) {
  LoopWriter writer(sketch);
  return sketch.traversal.kind == WalkKind::pointer_chain ? writer.jump_pointers()
                                                          : writer.look_ahead();
}

}  // namespace refprof
