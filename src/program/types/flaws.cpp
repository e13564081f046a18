// Searches the members and elements of a type for the first size, offset or bound that is unknown.
#include "program/types/type_system.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include "program/types/arrays.h"

namespace refprof {
namespace {

class FlawSearch {
 public:
  explicit FlawSearch(TypeSystem& types) : types_(types) {}

  /// `path` names the member that has the type, and is empty for the whole.
  std::string in_type(Die type, const std::string& path, int depth) {
    type = types_.resolve(type);
    if (!type || depth > kDeepestType) return blame(path, "type cannot be read");
    if (!seen_.insert(type.id()).second) return {};
    if (type.has(DW_AT_string_length) ||
        (type.has(DW_AT_byte_size) && !type.number(DW_AT_byte_size))) {
      return blame(path, "size is known only at run time");
    }
    if (is_only_declared(type)) return {};
    if (type.is_record() && type.has(DW_AT_byte_size)) return in_record(type, path, depth);
    if (type.tag() == DW_TAG_array_type && !is_descriptor(type)) return in_array(type, path, depth);
    if (types_.size_of(type) != 0 || type.has(DW_AT_byte_size)) return {};
    return blame(path, "size is not a constant in the debug info");
  }

 private:
  static std::string blame(const std::string& path, std::string_view cause) {
    return path.empty() ? fmt::format("is a type whose {}", cause)
                        : fmt::format("has a member `{}` whose {}", path, cause);
  }

  std::string in_array(Die array, const std::string& path, int depth) {
    const Language language = types_.language_of(array);
    const std::vector<Dimension> dimensions = dimensions_of(array, language);
    if (dimensions.empty()) return blame(path, "bounds are not in the debug info");
    for (const Dimension& dimension : dimensions) {
      if (dimension.is_dynamic) return blame(path, "bounds are known only at run time");
      // Only C has flexible array members.
      if (!dimension.length && language != Language::c) {
        return blame(path, "bounds are not in the debug info");
      }
    }
    std::vector<Die> parts = array.children();
    parts.push_back(array);
    for (const Die& part : parts) {
      if (!array.has(DW_AT_byte_size) &&
          (part.has(DW_AT_byte_stride) || part.has(DW_AT_bit_stride))) {
        return blame(path, "elements are spaced in a way that refprof cannot read");
      }
    }
    return in_type(array.type(), path, depth + 1);
  }

  std::string in_record(Die record, const std::string& path, int depth) {
    // A union is one field, whatever it holds.
    if (record.tag() == DW_TAG_union_type) return {};
    if (!record.for_each_child([](Die /*child*/) {})) {
      return blame(path, "debug info is damaged");
    }
    const uint64_t size = types_.size_of(record);
    for (const Member& member : types_.members_of(record)) {
      const std::string_view name = (member.is_base() ? member.type : member.die).name();
      const std::string inner =
          fmt::format("{}{}{}", path, path.empty() ? "" : ".", name.empty() ? "(unnamed)" : name);
      if (!member.has_offset && !member.is_virtual_base()) {
        return blame(inner, "offset is in a form that refprof cannot read");
      }
      if (std::string flaw = in_type(member.type, inner, depth + 1); !flaw.empty()) return flaw;
      // The size of a base counts its virtual bases, which lie elsewhere.
      const uint64_t own_size = member.is_base()              ? 0
                                : member.bit_field_bytes != 0 ? member.bit_field_bytes
                                                              : types_.size_of(member.type);
      if (member.offset > size || own_size > size - member.offset) {
        return blame(inner, "bytes lie beyond the size of the whole");
      }
    }
    return {};
  }

  TypeSystem& types_;
  absl::flat_hash_set<const void*> seen_;
};

}  // namespace

std::string flaw_of(TypeSystem& types, Die type) {
  if (is_only_declared(types.resolve(type))) return "is only declared";
  std::string flaw = FlawSearch(types).in_type(type, "", 0);
  if (!flaw.empty() || types.size_of(type) != 0) return flaw;
  // gfortran gives no size to a string of deferred length.
  return peel(type).tag() == DW_TAG_string_type ? "has a length that is known only at run time"
                                                : "has no size";
}

}  // namespace refprof
