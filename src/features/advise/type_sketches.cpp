// Sketches a type anew: reordered, split, packed, or padded to a cache line.
#include <absl/strings/str_replace.h>

#include "features/advise/sketch.h"
#include "features/show/text.h"

namespace refprof {

namespace {

constexpr size_t kSketchedColdFields = 12;

class TypeWriter {
 public:
  explicit TypeWriter(const Sketch& sketch) : sketch_(sketch), layout_(sketch.site.layout) {
    // The user can change only the element that a library's node holds.
    const bool is_wrapped = layout_.wraps_value() || layout_.name.starts_with("std::") ||
                            std::ranges::any_of(layout_.fields, &Field::is_fixed);
    const size_t held = layout_.name.find(" of ");
    name_ = !is_wrapped                 ? sketch.type
            : held == std::string::npos ? ""
                                        : layout_.name.substr(held + 4);
    if (name_.empty() || name_.starts_with("std::") || name_.starts_with("core::")) {
      name_ = "Element";
      preface_ = sketch.comment("Element is the type that the container holds.") + '\n';
    }
    if (name_.starts_with("struct ")) name_.erase(0, 7);
  }

  std::string split() const {
    const Finding& finding = sketch_.finding;
    const bool is_array = sketch_.site.is_array;
    const std::string link =
        sketch_.pick("  struct Cold* cold;\n", "  Cold* cold;\n", "  cold: Box<Cold>,\n",
                     "  type(Cold), pointer :: cold\n");
    return preface_ +
           record(
               "Cold",
               is_array ? "In a second array, with the same indices." : "Allocated with each node.",
               cold_declarations()) +
           '\n' + record(name_, sizes(), declarations(finding.fields, is_array ? "" : link));
  }

  std::string reorder() const {
    const std::string rest = "  " + sketch_.comment("The other fields follow.") + '\n';
    return preface_ + keeps_order() + record(name_, "", declarations(sketch_.finding.fields, rest));
  }

  std::string pack() const {
    std::string body = std::ranges::any_of(layout_.fields, &Field::is_inherited)
                           ? "  " + sketch_.comment("Keep its bases.") + '\n'
                           : "";
    std::string last_member;
    for (const uint32_t index : sketch_.finding.fields) {
      const std::string& name = layout_.fields[index].name;
      const std::string member = name.substr(0, name.find('.'));
      if (member == name) {
        body += declarations({&index, 1});
      } else if (member != last_member) {
        body += "  " + sketch_.comment("The member " + member + " goes here.") + '\n';
      }
      last_member = member;
    }
    return keeps_order() + record(name_, sizes(), body);
  }

  std::string pad() const {
    const SharedLine& line = *sketch_.traversal.evidence.shared_line;
    const auto& [first, second] = line.sides;
    const uint64_t size = layout_.size_bytes;
    const bool is_one_object = line.is_one_block && first.offset / size == second.offset / size;
    const auto field = field_at(sketch_.site, first.offset);
    const auto other_field = field_at(sketch_.site, second.offset);
    if (is_one_object && field && other_field && *field != *other_field) {
      return aligned("the fields " +
                     in_prose(field_names(sketch_.site, std::array{*field, *other_field}))) +
             '\n' + sketch_.comment("Put each thread's other fields after its first.") +
             allocation();
    }
    if (first.site != second.site && sketch_.origin.kind != RegionKind::heap) {
      return aligned(in_prose(mapped(line.sides, [&](const SharedLine::Side& side) {
        return site_place(sketch_.advice, sketch_.advice.sites[side.site]);
      })));
    }
    return padded_element(is_one_object) + allocation();
  }

 private:
  std::string sizes() const {
    return fmt::format("{} bytes, from {}.", sketch_.finding.node_bytes, layout_.size_bytes);
  }
  std::string keeps_order() const {
    return sketch_.is_in(SourceLanguage::rust) ? "#[repr(C)]\n" : "";
  }

  std::string record(const std::string& name, const std::string& remark,
                     const std::string& body) const {
    const bool is_fortran = sketch_.is_in(SourceLanguage::fortran);
    return fmt::format("{}{}\n{}{}", is_fortran ? "type :: " + name : "struct " + name + " {",
                       remark.empty() ? "" : "  " + sketch_.comment(remark), body,
                       sketch_.pick("};", "};", "}", "end type"));
  }

  /// `rest` follows them, but a flexible array has to come last.
  std::string declarations(std::span<const uint32_t> indices, const std::string& rest = "") const {
    std::string text;
    std::string tail;
    for (const uint32_t index : indices) {
      const Field& field = layout_.fields[index];
      if (!layout_.can_move(field)) continue;
      const std::string name = sketch_.member(index);
      const std::string bytes = fmt::format("char {}[{}]", name, field.size_bytes);
      std::string declaration =
          field.declaration.empty()
              ? sketch_.pick(bytes, bytes, fmt::format("{}: [u8; {}]", name, field.size_bytes),
                             fmt::format("character({}) :: {}", field.size_bytes, name))
              : field.declaration;
      if (layout_.wraps_value())
        absl::StrReplaceAll({{"value_second_", ""}, {"value_", ""}}, &declaration);
      (field.is_flexible ? tail : text) +=
          "  " + declaration + sketch_.pick(";", ";", ",", "") +
          (field.is_inherited && !layout_.wraps_value() ? "  // From a base class.\n" : "\n");
    }
    return text + rest + tail;
  }

  std::string cold_declarations() const {
    if (layout_.name.empty()) return "  " + sketch_.comment("Every other field.") + '\n';
    std::vector<uint32_t> cold;
    for (uint32_t index = 0; index < layout_.fields.size(); ++index) {
      if (std::ranges::count(sketch_.finding.fields, index) == 0) cold.push_back(index);
    }
    if (cold.size() <= kSketchedColdFields + 1) return declarations(cold);
    return declarations(std::span(cold).first(kSketchedColdFields)) + "  " +
           sketch_.comment(
               fmt::format("And the other {} fields.", cold.size() - kSketchedColdFields)) +
           '\n';
  }

  /// Fortran cannot ask for an alignment, so there a gap keeps neighbours a line apart.
  std::string aligned(const std::string& names) const {
    return sketch_.comment(sketch_.pick("Before the declarations of ",
                                        "Before the declarations of ", "Around the types of ",
                                        "After each of ") +
                           names + ':') +
           '\n' +
           sketch_.pick("_Alignas(64)", "alignas(64)", "#[repr(align(64))]\nstruct Padded<T>(T);",
                        "character(64) :: gap");
  }

  /// `is_member` says that the threads use elements of an array within one object.
  std::string padded_element(bool is_member) const {
    const bool is_own =
        !is_member && !layout_.fields.empty() && !layout_.name.empty() && preface_.empty();
    const std::string name = is_own ? name_ : "Padded";
    const std::string held = is_member || layout_.name.empty() ? "T" : sketch_.type;
    const std::string body =
        is_own ? "  " + sketch_.comment("The fields as before.") + '\n'
               : sketch_.pick("  " + held + " value;\n", "  " + held + " value;\n",
                              "  value: " + held + ",\n", "  " + held + " :: value\n");
    const std::string remark = is_own ? "" : "Use one of these for each thread.";
    return sketch_.pick(record("__attribute__((aligned(64))) " + name, remark, body),
                        record("alignas(64) " + name, remark, body),
                        "#[repr(align(64))]\n" + record(name, remark, body),
                        record(name, remark, body + "  character(64) :: gap\n"));
  }

  std::string allocation() const {
    if (sketch_.origin.kind != RegionKind::heap) return "";
    const std::string place = site_place(sketch_.advice, sketch_.site);
    return sketch_.pick(
        "\n// At " + place + ", use aligned_alloc(64, bytes): malloc aligns only to 16.",
        "\n// From C++17 on, `new` and containers obey this. In place of malloc, use "
        "aligned_alloc.",
        "", "");
  }

  const Sketch& sketch_;
  const TypeLayout& layout_;
  std::string name_;
  std::string preface_;
};

}  // namespace

std::string sketch_fields(const Sketch& sketch) {
  const TypeWriter writer(sketch);
  const Change& change = sketch.finding.change;
  if (change.remedy == Remedy::pack) return writer.pack();
  return change.fields == FieldChange::split ? writer.split() : writer.reorder();
}

std::string sketch_padding(const Sketch& sketch) { return TypeWriter(sketch).pad(); }

}  // namespace refprof
