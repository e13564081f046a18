// Sketches prefetches, with the arrays and indices of the user's line where those can be read.
#include <absl/strings/str_replace.h>

#include <set>

#include "features/advise/loop_headers.h"
#include "features/show/places.h"

namespace refprof {

namespace {

constexpr size_t kSketchedPrefetches = 6;
/// Only fields within one aligned block of this size are sure to share a cache line.
constexpr uint64_t kMallocAlignment = 16;

class PrefetchWriter {
 public:
  explicit PrefetchWriter(const Sketch& sketch)
      : sketch_(sketch),
        catalog_(sketch.advice.profile.catalog),
        source_(sketch.advice.profile),
        header_(loop_headers_of(sketch, source_, 1).texts.front()),
        loop_(counted_loop_in(header_, sketch.language)) {}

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
            loop_place(sketch_.advice, sketch_.traversal))),
        prefetches_of_fields(
            sketch_.pick("node->jump->", "node->jump->", "(*node.jump).", "node%jump%"),
            sketch_.pick("*node->jump", "*node->jump", "*node.jump", "node%jump")));
  }

  std::string look_ahead() {
    const Evidence& evidence = sketch_.traversal.evidence;
    std::string lines = sketch_.site.is_array ? prefetches_of_elements() : prefetches_of_node();
    const bool is_guarded = loop_ && mentions(lines, loop_->variable);
    if (is_guarded) lines = guarded(lines, *loop_);
    if (evidence.key_load && evidence.loops.size() > 1) {
      remarks_.insert(
          "If the loop is short and the next one's keys follow its own, look ahead into those.");
    }
    for (const std::string& remark : remarks_) lines += '\n' + sketch_.comment(remark);
    const std::string place = evidence.key_load && !is_guarded
                                  ? place_of(sketch_.advice, *evidence.key_load)
                                  : loop_place(sketch_.advice, sketch_.traversal);
    return sketch_.comment(
               is_guarded ? "In the loop at " + place + ':'
                          : fmt::format("In the loop at {}, while {} more steps remain:", place,
                                        distance())) +
           lines;
  }

 private:
  bool is_fortran() const { return sketch_.is_in(SourceLanguage::fortran); }
  uint32_t distance() const { return sketch_.finding.change.prefetch_distance; }
  std::string line_of(PcId pc) {
    return source_.line_at(catalog_.instructions[pc].pc, user_frame(catalog_, pc));
  }
  std::string element(const std::string& array, const std::string& index) const {
    return is_fortran() ? array + '(' + index + ')' : array + '[' + index + ']';
  }

  std::string guarded(const std::string& lines, const CountedLoop& loop) const {
    const std::string test = fmt::format("{} + {} <{} {}", loop.variable, distance(),
                                         loop.includes_bound ? "=" : "", loop.bound);
    const std::string c = "\nif (" + test + ") {";
    return sketch_.pick(c, c, "\nif " + test + " {", "\nif (" + test + ") then") +
           absl::StrReplaceAll(lines, {{"\n", "\n  "}}) + (is_fortran() ? "\nend if" : "\n}");
  }

  /// The value that an index has some turns later. It has no side effects.
  std::string later(const std::string& index, bool descends) const {
    const std::string now = absl::StrReplaceAll(index, {{"++", ""}, {"--", ""}});
    if (loop_ && mentions(now, loop_->variable))
      return with_value(now, loop_->variable, fmt::format("{} + {}", loop_->variable, distance()));
    return with_value(fmt::format("i {} {}", descends ? '-' : '+', distance()), "i", now);
  }

  /// The key that the traversal will use some turns later, from the line that loads the keys.
  std::string later_key(const Evidence& evidence) {
    const std::string line = evidence.key_load ? line_of(*evidence.key_load) : "";
    const std::vector<std::string> headers = loop_headers_in(line, sketch_.language);
    if (const auto range = range_in(headers.empty() ? header_ : headers.back(), sketch_.language)) {
      remarks_.insert("i counts the turns of the loop.");
      return element(sketch_.is_in(SourceLanguage::cpp) ? "std::begin(" + *range + ')' : *range,
                     later("i", false));
    }
    std::vector<Subscript> keys = subscripts_in(line, sketch_.language);
    if (loop_)
      std::erase_if(keys,
                    [&](const Subscript& it) { return !mentions(it.index, loop_->variable); });
    if (!keys.empty() && (keys.size() == 1 || evidence.key_load != sketch_.traversal.pc))
      return element(keys.back().array, later(keys.back().index, evidence.keys_descend));
    remarks_.insert("keys[i] stands for what the loop reads in order.");
    return element("keys", later("i", evidence.keys_descend));
  }

  /// The elements that the traversal's line will visit some turns later.
  std::vector<std::string> later_elements(const Traversal& traversal) {
    const Evidence& evidence = traversal.evidence;
    std::vector<Subscript> own = subscripts_in(line_of(traversal.pc), sketch_.language);
    std::vector<std::string> elements;
    for (const Subscript& it : own) {
      std::string index = it.index;
      for (const Subscript& key : subscripts_in(it.index, sketch_.language)) {
        absl::StrReplaceAll({{element(key.array, key.index),
                              element(key.array, later(key.index, evidence.keys_descend))}},
                            &index);
      }
      if (index != it.index) elements.push_back(element(it.array, index));
    }
    const bool is_stride = traversal.kind == WalkKind::stride;
    // An inner subscript may be of a small local array, with the real keys on another line.
    const bool has_keys_here =
        !evidence.key_load || line_of(*evidence.key_load) == line_of(traversal.pc) ||
        (loop_ && !elements.empty() && mentions(elements.front(), loop_->variable));
    if (!elements.empty() && !is_stride && has_keys_here) return elements;
    if (loop_ && elements.empty()) {
      std::erase_if(own, [&](const Subscript& it) {
        return mentions(it.index, loop_->variable) != is_stride;
      });
    }
    if (is_stride && loop_ && !own.empty())
      return mapped(own,
                    [&](const Subscript& it) { return element(it.array, later(it.index, false)); });
    const bool is_sure = !own.empty() && std::ranges::all_of(own, [&](const Subscript& it) {
      return it.array == own.front().array;
    });
    if (!is_sure) {
      remarks_.insert("array stands for the one from " +
                      site_name(sketch_.advice, sketch_.advice.sites[traversal.site]) + '.');
    }
    const Subscript visited = is_sure ? own.front() : Subscript{"array", "index"};
    if (is_stride)
      return {element(visited.array, fmt::format("{} + {} * step", visited.index, distance()))};
    if (range_in(header_, sketch_.language) && mentions(header_, visited.index))
      return {element(visited.array, later_key(evidence))};
    remarks_.insert(
        "index_of stands for the steps from a key to its index. Keep those free of side effects.");
    return {element(visited.array, "index_of(" + later_key(evidence) + ')')};
  }

  std::string prefetches_of_node() const {
    const std::string node = element("nodes", later(loop_ ? loop_->variable : "i", false));
    return prefetches_of_fields(node + sketch_.pick("->", "->", ".", "%"), '*' + node);
  }

  std::string prefetches_of_elements() {
    std::vector<uint32_t> traversals{sketch_.finding.traversal};
    for (const uint32_t index : sketch_.finding.together) index_or_append(traversals, index);
    std::set<std::string> written;
    std::string lines;
    for (const uint32_t index : traversals) {
      const std::vector<std::string> elements = later_elements(sketch_.advice.traversals[index]);
      const bool has_known_type = index == sketch_.finding.traversal && elements.size() == 1;
      for (const std::string& it : elements) {
        if (!written.insert(it).second) continue;
        lines += has_known_type ? prefetches_of_fields(it + (is_fortran() ? '%' : '.'), it)
                                : prefetch(it);
      }
    }
    if (written.size() < traversals.size())
      remarks_.insert("The gain counts on doing so for each array that the keys index.");
    return lines;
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
  /// Of the innermost loop.
  std::string header_;
  std::optional<CountedLoop> loop_;
  std::set<std::string> remarks_;
};

}  // namespace

std::string sketch_prefetch(const Sketch& sketch) {
  PrefetchWriter writer(sketch);
  return sketch.traversal.kind == WalkKind::pointer_chain ? writer.jump_pointers()
                                                          : writer.look_ahead();
}

}  // namespace refprof
