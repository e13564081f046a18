// Descends through bases and nested records, and merges the leaves that share bytes.
#include "program/types/flatten.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/numbers.h"
#include "program/types/arrays.h"
#include "program/types/rust.h"
#include "program/types/spelling.h"

namespace refprof {
namespace {

struct Leaf {
  Field field;
  Content content = Content::mixed;
  /// Its name with that of its base class, for when another leaf has the plain one.
  std::string qualified_name;
  bool may_extend = false;
  /// Its type is only declared, so it is taken to reach to the next leaf.
  bool lacks_size = false;

  uint64_t end() const { return field.offset + field.size_bytes; }
};

using Leaves = std::vector<Leaf>;

uint64_t end_of(const Leaves& leaves) {
  uint64_t end = 0;
  for (const Leaf& leaf : leaves) end = std::max(end, leaf.end());
  return end;
}

void append_moved(Leaves& leaves, const Leaves& more, uint64_t distance) {
  for (const Leaf& leaf : more) leaves.emplace_back(leaf).field.offset += distance;
}

Content content_of(Die type) {
  if (is_pointer(type)) return Content::pointer;
  if (type.number(DW_AT_encoding) == DW_ATE_float) return Content::real;
  const bool is_integer =
      type.tag() == DW_TAG_enumeration_type ||
      (type.tag() == DW_TAG_base_type && type.number(DW_AT_encoding) != DW_ATE_complex_float);
  return is_integer ? Content::integer : Content::mixed;
}

/// True for a union or a Rust enum. They stay one field, as objects use different members.
bool has_alternatives(Die record) {
  return record.tag() == DW_TAG_union_type || !variants_of(record).empty();
}

/// Gives the standard library's members plain names, such as `next` for `_M_nxt`.
std::string member_name(const Member& member, Language language) {
  const std::string_view name = member.die.name();
  if (member.is_stored_value) return "value";
  if (name.starts_with("_vptr")) return "vptr";
  // Rust's debug info writes the parts of a tuple as __0, __1.
  if (language == Language::rust && name.starts_with("__") && name.size() > 2 &&
      name.find_first_not_of("0123456789", 2) == std::string_view::npos) {
    return std::string(name.substr(2));
  }
  if (name == "_M_nxt") return "next";
  if (name == "_M_impl") return "";
  return std::string(name.starts_with("_M_") ? name.substr(3) : name);
}

class Flattener {
 public:
  Flattener(TypeSystem& types, Language language) : types_(types), language_(language) {}

  /// The leaves of a complete object, with offsets from its start.
  Leaves of_object(Die record, const std::string& prefix, int depth) {
    if (has_alternatives(record)) return {of_union(record, prefix, "")};
    Leaves leaves = of_fixed_part(record, prefix, "", depth);
    std::vector<Die> bases;
    collect_virtual_bases(record, bases, depth);
    if (!bases.empty()) add_virtual_bases(leaves, record, bases, prefix, depth);
    return leaves;
  }

 private:
  /// The leaves outside virtual bases. `owner` names the base class that has them, as in "Shape::".
  Leaves of_fixed_part(Die record, const std::string& prefix, const std::string& owner, int depth) {
    Leaves leaves;
    if (depth > kDeepestType) return leaves;
    for (const Member& member : types_.members_of(record)) {
      if (member.is_virtual_base()) continue;
      append_moved(leaves,
                   member.is_base() ? of_base(member.type, prefix, depth + 1)
                                    : of_member(member, record, prefix, owner, depth + 1),
                   member.offset);
    }
    return leaves;
  }

  Leaves of_base(Die base, const std::string& prefix, int depth) {
    const std::string name = declare(types_, types_.element_of(base));
    Leaves leaves =
        types_.size_of(base) != 0
            ? of_fixed_part(types_.resolve(base), prefix, name + "::", depth)
            : Leaves{{.field = {prefix + name, name + " base", 0, 0, types_.alignment_of(base)},
                      .lacks_size = true}};
    for (Leaf& leaf : leaves) leaf.field.is_inherited |= prefix.empty();
    return leaves;
  }

  Leaves of_member(const Member& member, Die record, const std::string& prefix,
                   const std::string& owner, int depth) {
    const Die type = types_.resolve(member.type);
    const std::string name = name_in(record, member, prefix);
    const std::string path = prefix + name;
    const std::string inner_prefix = name.empty() ? prefix : path + ".";
    const std::string identifier = name.empty() ? "" : absl::StrReplaceAll(path, {{".", "_"}});
    const uint64_t size = types_.size_of(type);
    if (type.tag() == DW_TAG_union_type && size != 0 && !is_sealed(member, record)) {
      return {of_union(member.type, inner_prefix, identifier)};
    }
    if (type.is_record() && size != 0 && variants_of(type).empty()) {
      if (!is_sealed(member, record)) return of_object(type, inner_prefix, depth);
      // An empty C++ class has one byte, and is no field.
      if (size == 1 && language_ == Language::c && of_object(type, inner_prefix, depth).empty()) {
        return {};
      }
    }

    Leaf leaf{{path, declare(types_, member.type, identifier), 0, size},
              content_of(type),
              prefix + owner + name};
    leaf.field.alignment =
        member.die.number(DW_AT_alignment).value_or(types_.alignment_of(member.type));
    leaf.field.is_fixed = language_ != Language::c && types_.is_standard(record);
    if (name == "vptr" && language_ == Language::c) leaf.field.declaration = "void* " + identifier;
    if (member.bit_field_bytes != 0) {
      if (name.empty()) return {};
      leaf.field.declaration += fmt::format(" : {}", member.die.number(DW_AT_bit_size).value_or(0));
      leaf.field.size_bytes = member.bit_field_bytes;
      leaf.field.alignment = 1;
      leaf.content = Content::mixed;
    }
    if (type.tag() == DW_TAG_array_type && language_ == Language::c) {
      const std::vector<Dimension> dimensions = dimensions_of(type, language_);
      leaf.may_extend = !dimensions.empty() && dimensions.front().length.value_or(0) <= 1;
    }
    leaf.lacks_size = is_only_declared(types_.element_of(type));
    return {leaf};
  }

  /// Whether the member stays one field: the user can move a std::string, but not its parts.
  bool is_sealed(const Member& member, Die record) {
    const Die type = types_.resolve(member.type);
    if (!types_.is_standard(type)) return false;
    if (language_ != Language::c) return !types_.is_standard(record) || !wraps_own_record(type, 0);
    return type.tag() != DW_TAG_union_type && !type.name().starts_with("pair<") &&
           (member.is_stored_value || !types_.is_standard(record) ||
            record.name().starts_with("pair<"));
  }

  /// Is it a record of the user, or such a thing as a RefCell or a Mutex of one?
  bool wraps_own_record(Die type, int depth) {
    if (!type.is_record() || has_alternatives(type) || depth > kDeepestType) return false;
    if (!types_.is_standard(type)) return types_.size_of(type) != 0;
    return std::ranges::any_of(types_.members_of(type), [&](const Member& member) {
      return wraps_own_record(types_.resolve(member.type), depth + 1);
    });
  }

  /// What a Rust wrapper holds is called `value`, however many wrappers there are.
  std::string name_in(Die record, const Member& member, const std::string& prefix) {
    if (language_ == Language::rust && types_.is_standard(record)) {
      if (wraps_own_record(types_.resolve(member.type), 0)) return prefix.empty() ? "value" : "";
      const bool is_stored = !rust::title_of_block(types_, record).empty() &&
                             member.type.id() == template_argument(record, "T").id();
      if (is_stored) return "value";
    }
    return member_name(member, language_);
  }

  Leaf of_union(Die type, const std::string& prefix, const std::string& identifier) {
    std::vector<std::string> names;
    collect_names(type, prefix, names, 0);
    return {{absl::StrJoin(names, "|"), declare(types_, type, identifier), 0, types_.size_of(type),
             types_.alignment_of(type)}};
  }

  void collect_names(Die record, const std::string& prefix, std::vector<std::string>& names,
                     int depth) {
    for (const Die& variant : variants_of(record)) {
      names.push_back(prefix + std::string(variant.name()));
    }
    for (const Member& member : types_.members_of(record)) {
      if (const std::string name = member_name(member, language_); !name.empty()) {
        names.push_back(prefix + name);
      } else if (depth < kDeepestType) {
        collect_names(member.type, prefix, names, depth + 1);
      }
    }
  }

  void collect_virtual_bases(Die record, std::vector<Die>& bases, int depth) {
    for (const Member& member : types_.members_of(record)) {
      if (!member.is_base() || depth > kDeepestType) continue;
      const auto is_it = [&](const Die& known) { return types_.same(known, member.type); };
      if (member.is_virtual_base() && std::ranges::none_of(bases, is_it)) {
        bases.push_back(member.type);
      }
      collect_virtual_bases(member.type, bases, depth + 1);
    }
  }

  /// DWARF finds a virtual base only through a live object, so this places them as the ABI does.
  /// It does not say whether a base's tail padding is reused, or whether a base that is only a
  /// vptr shares it. The bases are shown if all choices that give the right size agree.
  void add_virtual_bases(Leaves& leaves, Die record, const std::vector<Die>& bases,
                         const std::string& prefix, int depth) {
    const uint64_t start = end_of(leaves);
    const uint64_t size = types_.size_of(record);
    constexpr size_t kMaxBases = 8;
    auto parts = mapped(bases, [&](const Die& base) { return of_base(base, prefix, depth + 1); });
    std::vector<Leaves> outcomes;
    for (uint32_t choices = 0; bases.size() <= kMaxBases && choices >> bases.size() == 0;
         ++choices) {
      Leaves placed;
      uint64_t end = start;
      for (size_t i = 0; i < bases.size(); ++i) {
        const bool choice = (choices >> i & 1) != 0;
        const bool is_dynamic = !parts[i].empty() && parts[i][0].field.name == prefix + "vptr";
        if (parts[i].empty() || (is_dynamic && parts[i].size() == 1 && choice)) continue;
        const uint64_t offset = round_up(end, types_.alignment_of(bases[i]));
        append_moved(placed, parts[i], offset);
        end = offset + (choice && !is_dynamic ? types_.size_of(bases[i]) : end_of(parts[i]));
      }
      if (round_up(end, types_.alignment_of(record)) == size) outcomes.push_back(placed);
    }
    const auto agrees = [&](const Leaves& other) {
      return std::ranges::equal(other, outcomes.front(), {}, &Leaf::field, &Leaf::field);
    };
    if (!outcomes.empty() && std::ranges::all_of(outcomes, agrees)) {
      append_moved(leaves, outcomes.front(), 0);
    } else if (start < size) {
      leaves.push_back(
          {{prefix + "(virtual bases)", fmt::format("char virtual_bases[{}]", size - start), start,
            size - start}});
    }
  }

  TypeSystem& types_;
  Language language_;
};

void qualify_repeated_names(Leaves& leaves) {
  absl::flat_hash_map<std::string, int> counts;
  for (const Leaf& leaf : leaves) ++counts[leaf.field.name];
  for (Leaf& leaf : leaves) {
    if (counts[leaf.field.name] > 1 && !leaf.qualified_name.empty()) {
      leaf.field.name = leaf.qualified_name;
    }
  }
}

}  // namespace

FlatType flatten(TypeSystem& types, Die type) {
  FlatType flat{{title_of(types, type), types.size_of(type)}};
  type = types.resolve(type);
  if (!type.is_record()) return flat;
  Leaves leaves = Flattener(types, types.language_of(type)).of_object(type, "", 0);
  std::ranges::stable_sort(leaves, {}, [](const Leaf& leaf) { return leaf.field.offset; });
  qualify_repeated_names(leaves);

  std::vector<Field>& fields = flat.layout.fields;
  for (size_t i = 0; i < leaves.size(); ++i) {
    Field& field = leaves[i].field;
    const bool is_last = i + 1 == leaves.size();
    if (field.offset > flat.layout.size_bytes) break;
    if (leaves[i].lacks_size) {
      field.size_bytes =
          (is_last ? flat.layout.size_bytes : leaves[i + 1].field.offset) - field.offset;
    }
    if (field.size_bytes == 0 && !(is_last && leaves[i].may_extend)) continue;
    field.alignment = std::min({field.alignment, types.alignment_of(type),
                                uint64_t{1} << std::countr_zero(field.offset | 1ULL << 32)});
    flat.may_extend = leaves[i].may_extend;
    field.is_flexible = is_last && flat.may_extend;
    if (fields.empty() || fields.back().offset + fields.back().size_bytes <= field.offset) {
      fields.push_back(field);
      flat.contents.push_back(leaves[i].content);
      continue;
    }
    Field& shared = fields.back();
    shared.name += "|" + field.name;
    shared.declaration += "; " + field.declaration;
    shared.size_bytes = std::max(shared.size_bytes, leaves[i].end() - shared.offset);
    flat.contents.back() = Content::mixed;
  }
  return flat;
}

}  // namespace refprof
