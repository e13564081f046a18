// Reads sizes, members and pointers from DIEs, and evens out how compilers and languages differ.
#include "program/types/type_system.h"

#include <algorithm>
#include <bit>

#include "program/objects/changed_files.h"
#include "program/objects/namer.h"
#include "program/types/arrays.h"
#include "program/types/spelling.h"

namespace refprof {
namespace {

constexpr uint64_t kPointerBytes = 8;

bool is_alias(Die type) {
  const int tag = type.tag();
  return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
         tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

/// The abstract DIE that this one is an instance of, or else the declaration that it defines.
Die origin_of(Die die) {
  return die.follow(die.has(DW_AT_abstract_origin) ? DW_AT_abstract_origin : DW_AT_specification);
}

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return name.starts_with(start); });
}

/// A constant, or in DWARF 2 an expression that adds a constant to the record's address.
std::optional<uint64_t> offset_of_member(Die member) {
  if (!member.has(DW_AT_data_member_location)) return 0;
  if (const auto offset = member.number(DW_AT_data_member_location)) return offset;
  const std::span<const Dwarf_Op> steps = member.expression(DW_AT_data_member_location);
  if (steps.size() == 1 && steps[0].atom == DW_OP_plus_uconst) return steps[0].number;
  return std::nullopt;
}

}  // namespace

bool is_pointer(Die resolved_type) {
  const int tag = resolved_type.tag();
  return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
         tag == DW_TAG_rvalue_reference_type;
}

Die peel(Die type) {
  for (int depth = 0; depth < kDeepestType && is_alias(type); ++depth) type = type.type();
  const Die definition = type.has(DW_AT_signature) ? type.follow(DW_AT_signature) : Die();
  return definition ? definition : type;
}

Die template_argument(Die instance, std::string_view parameter) {
  for (int depth = 0; instance && depth < kDeepestType; ++depth) {
    for (const Die& child : instance.children()) {
      const bool is_wanted = parameter.empty() || child.name() == parameter;
      if (child.tag() == DW_TAG_template_type_parameter && is_wanted) return child.type();
    }
    instance = origin_of(instance);
  }
  return {};
}

std::vector<Die> variants_of(Die record) {
  std::vector<Die> members;
  for (const Die& part : record.children()) {
    if (part.tag() != DW_TAG_variant_part) continue;
    for (const Die& variant : part.children()) {
      std::ranges::copy_if(variant.children(), std::back_inserter(members),
                           [](const Die& child) { return child.tag() == DW_TAG_member; });
    }
  }
  return members;
}

bool is_in_rust_library(std::string_view name) {
  return starts_with_any(name, {"core::", "alloc::", "std::", "hashbrown::"});
}

const TypeSystem::OpenedModule& TypeSystem::open(uint32_t index) {
  const auto [entry, is_new] = opened_.try_emplace(index);
  OpenedModule& opened = entry->second;
  const Module& wanted = catalog_.modules.at(index);
  if (!is_new || wanted.identity.empty()) return opened;
  std::optional<ElfFile> file = ElfFile::open_build(wanted.path, wanted.identity);
  if (!file) {
    opened.problem = change_of(wanted).value_or(wanted.path + " is being replaced");
  } else {
    opened.module = std::make_unique<DebugModule>(std::move(*file), wanted.path);
    opened.problem = opened.module->info().problem();
    if (!opened.module->info().has_units()) opened.module.reset();
  }
  return opened;
}

DebugModule* TypeSystem::module(uint32_t index) { return open(index).module.get(); }

std::string TypeSystem::problem_of(uint32_t index) {
  DebugModule* opened = module(index);
  return opened ? opened->info().problem() : open(index).problem;
}

const FunctionCode* TypeSystem::code_at(const Pc& pc) {
  DebugModule* home = is_runtime(pc.module) ? nullptr : module(pc.module);
  return home ? home->code_at(pc.offset) : nullptr;
}

Language TypeSystem::language_of(Die die) {
  // With link-time optimisation, only the origin is in the unit of the source file.
  for (int depth = 0; depth < kDeepestType && die.has(DW_AT_abstract_origin); ++depth) {
    die = origin_of(die);
  }
  const Die unit = die.unit();
  std::optional<Language> language = language_of_unit(unit);
  for (const auto& [index, opened] : opened_) {
    if (!language && unit && opened.module && opened.module->info().holds(unit)) {
      language = opened.module->language_of_importer(unit);
    }
  }
  return language.value_or(Language::c);
}

bool TypeSystem::is_runtime(uint32_t index) const {
  return is_runtime_library(catalog_.modules.at(index));
}

std::vector<DebugModule*> TypeSystem::own_modules() {
  std::vector<DebugModule*> all;
  for (uint32_t index = 0; index < catalog_.modules.size(); ++index) {
    if (!is_runtime(index) && module(index)) all.push_back(module(index));
  }
  return all;
}

Die TypeSystem::find_definition(Die declaration) {
  std::vector<DebugModule*> places = own_modules();
  std::stable_partition(places.begin(), places.end(),
                        [&](DebugModule* one) { return one->info().holds(declaration); });
  for (DebugModule* place : places) {
    const auto named = place->definitions().find(scoped_name(declaration));
    if (named == place->definitions().end()) continue;
    std::vector<Die> records = named->second;
    std::erase_if(records, [](const Die& die) { return !die.is_record(); });
    if (!records.empty()) return records.size() == 1 ? records.front() : declaration;
  }
  return declaration;
}

Die TypeSystem::resolve(Die type) {
  type = peel(type);
  if (!is_only_declared(type)) return type;
  if (!definitions_.contains(type.id())) definitions_.emplace(type.id(), find_definition(type));
  return definitions_.at(type.id());
}

Die TypeSystem::element_of(Die type) {
  Die naming;
  for (int depth = 0; depth < kDeepestType; ++depth) {
    if (type.tag() == DW_TAG_typedef) naming = type;
    if (type.tag() == DW_TAG_array_type && !is_descriptor(type)) {
      naming = {};
    } else if (starts_with_any(type.name(), {"MaybeUninit<", "ManuallyDrop<"}) &&
               is_standard(type) && template_argument(resolve(type))) {
      // These only tell Rust when to initialise or drop a value.
      type = template_argument(resolve(type));
      continue;
    } else if (!is_alias(type)) {
      break;
    }
    type = type.type();
  }
  type = resolve(type);
  return naming && type.is_record() && type.name().empty() ? naming : type;
}

const std::string& TypeSystem::scoped_name(Die type) {
  const auto [entry, is_new] = names_.try_emplace(type.id());
  std::string& name = entry->second;
  if (!is_new || !type) return name;
  Die declaration = type;
  for (int depth = 0; depth < kDeepestType && origin_of(declaration); ++depth) {
    declaration = origin_of(declaration);
  }
  const Die parent = parents_.parent_of(declaration);
  if (parent.is_record() || parent.tag() == DW_TAG_namespace) name = scoped_name(peel(parent));
  if (!name.empty() && !type.name().empty()) name += "::";
  return name += type.name();
}

bool TypeSystem::is_standard(Die type) {
  const std::string& name = scoped_name(peel(type));
  switch (language_of(peel(type))) {
    case Language::rust:
      return is_in_rust_library(name) || starts_with_any(name, {"&", "*const ", "*mut "});
    case Language::fortran:
      return fortran::is_class_container(peel(type));
    case Language::go:
      return name == "string" || starts_with_any(name, {"[]", "runtime.", "sync.", "time."});
    case Language::c:
      break;
  }
  return starts_with_any(name, {"std::", "__gnu_cxx::"});
}

bool TypeSystem::same(Die a, Die b) {
  a = peel(a);
  b = peel(b);
  for (int depth = 0; depth < kDeepestType && is_pointer(a) && is_pointer(b); ++depth) {
    a = peel(a.type());
    b = peel(b.type());
  }
  if (a.id() == b.id()) return true;
  if (a.name() != b.name() || a.is_record() != b.is_record()) return false;
  if (a.tag() == DW_TAG_string_type && size_of(a) != size_of(b)) return false;
  if (!a.is_record()) return a.tag() == b.tag();
  if (scoped_name(a) != scoped_name(b)) return false;
  return !a.has(DW_AT_byte_size) || !b.has(DW_AT_byte_size) ||
         fingerprint_of(a) == fingerprint_of(b);
}

uint64_t TypeSystem::size_of(Die type, int depth) {
  type = resolve(type);
  if (depth > kDeepestType || type.has(DW_AT_string_length)) return 0;
  if (is_descriptor(type)) return descriptor_bytes(type);
  if (const auto size = type.number(DW_AT_byte_size)) return *size;
  if (is_pointer(type) || type.tag() == DW_TAG_unspecified_type) return kPointerBytes;
  if (type.tag() == DW_TAG_ptr_to_member_type) {
    return peel(type.type()).tag() == DW_TAG_subroutine_type ? 2 * kPointerBytes : kPointerBytes;
  }
  if (type.tag() != DW_TAG_array_type && type.tag() != DW_TAG_enumeration_type) return 0;
  uint64_t size = size_of(type.type(), depth + 1);
  for (const Dimension& dimension : dimensions_of(type, language_of(type))) {
    size *= dimension.length.value_or(0);
  }
  return size;
}

uint64_t TypeSystem::alignment_of(Die type, int depth) {
  if (depth > kDeepestType) return 1;
  if (const uint64_t stated = type.number(DW_AT_alignment).value_or(0)) return stated;
  if (is_descriptor(type)) return kPointerBytes;
  if (type.tag() == DW_TAG_string_type) return 1;
  if (is_alias(type) || (type.tag() == DW_TAG_array_type && !type.has(DW_AT_GNU_vector))) {
    return alignment_of(type.type(), depth + 1);
  }
  type = resolve(type);
  uint64_t size = size_of(type);
  if (size == 0 || type.tag() == DW_TAG_ptr_to_member_type) return kPointerBytes;
  if (type.number(DW_AT_encoding) == DW_ATE_complex_float) size = (size + 1) / 2;
  // A packed record is less aligned than its members, which shows in its size or their offsets.
  uint64_t most = uint64_t{1} << std::countr_zero(size);
  if (!type.is_record()) return most;
  uint64_t alignment = type.number(DW_AT_alignment).value_or(1);
  for (const Member& member : members_of(type)) {
    const uint64_t own = std::max(member.die.number(DW_AT_alignment).value_or(1),
                                  alignment_of(member.type, depth + 1));
    alignment = std::max(alignment, own);
    if (member.bit_field_bytes == 0 && member.offset % own != 0) most = 1;
  }
  return std::min(alignment, most);
}

Member TypeSystem::describe_member(Die die) {
  const std::optional<uint64_t> offset = offset_of_member(die);
  Member member{die, die.type(), offset.value_or(0)};
  member.has_offset = offset.has_value();
  for (const unsigned name : {DW_AT_bit_size, DW_AT_bit_offset, DW_AT_data_bit_offset}) {
    if (die.has(name) && !die.number(name)) member.has_offset = false;
  }
  member.offset += die.number(DW_AT_data_bit_offset).value_or(0) / 8;
  if (const auto bits = die.number(DW_AT_bit_size)) {
    uint64_t first = die.number(DW_AT_data_bit_offset).value_or(member.offset * 8);
    if (const auto from_top = die.number(DW_AT_bit_offset)) {
      first += die.number(DW_AT_byte_size).value_or(size_of(member.type)) * 8 - *from_top - *bits;
    }
    member.offset = first / 8;
    member.bit_field_bytes = (first % 8 + *bits + 7) / 8;
  }
  const std::string_view storage = peel(member.type).name();
  if (storage.starts_with("__aligned_membuf<") || storage.starts_with("__aligned_buffer<")) {
    if (const Die value = template_argument(resolve(member.type))) {
      member.type = value;
      member.is_stored_value = true;
    }
  }
  return member;
}

const std::vector<Member>& TypeSystem::members_of(Die record) {
  record = resolve(record);
  const auto [entry, is_new] = members_.try_emplace(record.id());
  std::vector<Member>& members = entry->second;
  if (!is_new || !record.is_record()) return members;
  for (const Die& child : record.children()) {
    const bool is_data = child.tag() == DW_TAG_member && !child.has(DW_AT_declaration);
    if (is_data || child.tag() == DW_TAG_inheritance) members.push_back(describe_member(child));
  }
  return members;
}

bool TypeSystem::contains(Die outer, Die inner, int depth) {
  outer = element_of(outer);
  if (same(outer, inner)) return true;
  if (depth >= kDeepestType) return false;
  const auto is_in_member = [&](const Member& member) {
    return contains(member.type, inner, depth + 1) ||
           (member.is_stored_value && same(member.die.type(), inner));
  };
  const auto is_in_variant = [&](const Die& one) { return contains(one.type(), inner, depth + 1); };
  return std::ranges::any_of(members_of(outer), is_in_member) ||
         std::ranges::any_of(variants_of(outer), is_in_variant);
}

Die TypeSystem::pointee_at(Die type, uint64_t offset, int depth) {
  type = resolve(type);
  if (is_pointer(type)) return offset == 0 && peel(type.type()) ? type.type() : Die();
  // Any member of a union may be the one in use.
  if (depth > kDeepestType || type.tag() == DW_TAG_union_type) return {};
  if (is_descriptor(type)) return offset == offset_of_elements_address(type) ? type.type() : Die();
  if (type.tag() == DW_TAG_array_type) {
    const uint64_t size = size_of(type.type());
    return size == 0 ? Die() : pointee_at(type.type(), offset % size, depth + 1);
  }
  const Die pointee = pointee_in_record(type, offset, depth);
  // A Vec keeps its pointer as one to bytes.
  const bool is_erased = pointee && type.name().starts_with("RawVec<") && is_standard(type);
  return is_erased ? template_argument(type, "T") : pointee;
}

Die TypeSystem::pointee_in_record(Die record, uint64_t offset, int depth) {
  Die agreed;
  for (const Die& variant : variants_of(record)) {
    const Die found =
        pointee_at(variant.type(), offset - offset_of_member(variant).value_or(0), depth + 1);
    if (found && agreed && !same(found, agreed)) return {};
    if (found) agreed = found;
  }
  if (agreed) return agreed;
  for (const Member& member : members_of(record)) {
    if (!member.has_offset || member.is_virtual_base() || offset < member.offset) continue;
    // The elements of a polymorphic array may be larger than their declared type.
    if (fortran::is_class_container(record) && is_descriptor(member.type)) continue;
    const uint64_t size = size_of(member.type);
    if (size != 0 && offset - member.offset >= size) continue;
    if (const Die found = pointee_at(member.type, offset - member.offset, depth + 1)) return found;
  }
  return {};
}

}  // namespace refprof
