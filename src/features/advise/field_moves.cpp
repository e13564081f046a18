// Packs the chosen fields by their alignment, and puts the others after them or in a cold part.
#include "features/advise/survey.h"

#include <bit>

#include "base/numbers.h"

namespace refprof {

FieldMove move_fields(const Site& site, FieldChange change,
                      std::span<const uint32_t> first_fields) {
  REFPROF_ASSERT(change != FieldChange::none);
  constexpr uint64_t kUnplaced = UINT64_MAX;
  const uint64_t size = site.layout.size_bytes;
  FieldMove move{.old_bytes = size,
                 .new_bytes = size,
                 .new_offsets = std::vector(size, kUnplaced),
                 .packs_elements = site.is_array && change == FieldChange::split};
  uint64_t end = 0;
  uint64_t alignment = 1;
  for (const uint32_t index : first_fields) {
    const Field& field = site.layout.fields[index];
    alignment = std::max(alignment, field.alignment);
    end = round_up(end, std::max<uint64_t>(field.alignment, 1));
    for (uint64_t byte = 0; byte < field.size_bytes && field.offset + byte < size; ++byte) {
      move.new_offsets[field.offset + byte] = end++;
    }
  }
  if (change == FieldChange::reorder) {
    for (uint64_t& offset : move.new_offsets) {
      if (offset == kUnplaced) offset = std::min(end++, size - 1);
    }
  } else if (site.is_array) {
    move.new_bytes = round_up(end, alignment);
  } else {
    // A node needs a pointer to its cold part, and is padded if that saves crossing lines.
    const uint64_t bytes = round_up(end, 8) + 8;
    const bool pads = bytes <= kModelLineBytes && 4 * bytes > 3 * std::bit_ceil(bytes);
    move.new_bytes = pads ? std::bit_ceil(bytes) : bytes;
  }
  return move;
}

std::vector<FieldChange> field_changes(const Site& site, std::span<const uint32_t> hot_fields) {
  constexpr uint64_t kMaxRearrangedBytes = 1 << 16;
  std::vector<FieldChange> changes{FieldChange::none};
  const uint64_t size = site.layout.size_bytes;
  if (hot_fields.empty() || size > kMaxRearrangedBytes) return changes;
  uint64_t first = size;
  uint64_t end = 0;
  for (const uint32_t index : hot_fields) {
    first = std::min(first, site.layout.fields[index].offset);
    end = std::max(end, site.layout.fields[index].offset + site.layout.fields[index].size_bytes);
  }
  const auto split_bytes = [&](const Site& it) {
    return move_fields(it, FieldChange::split, hot_fields).new_bytes;
  };
  const uint64_t packed = split_bytes({.is_array = true, .layout = site.layout});
  if (size > kModelLineBytes && packed + 16 <= end - first) changes.push_back(FieldChange::reorder);
  const bool has_cold_fields =
      site.layout.name.empty() || hot_fields.size() < site.layout.fields.size();
  if (has_cold_fields && 3 * split_bytes(site) <= 2 * size) changes.push_back(FieldChange::split);
  return changes;
}

std::optional<Packing> packing_of(const TypeLayout& layout) {
  // The fields of a nested struct move as one.
  struct Member {
    std::vector<uint32_t> fields;
    uint64_t alignment = 1;
    bool can_move = true;
  };
  std::vector<Member> members;
  std::string_view last_name;
  uint64_t alignment = 1;
  for (uint32_t index = 0; index < layout.fields.size(); ++index) {
    const Field& field = layout.fields[index];
    const std::string_view name = std::string_view(field.name).substr(0, field.name.find('.'));
    if (std::exchange(last_name, name) != name) members.emplace_back();
    members.back().fields.push_back(index);
    members.back().alignment = std::max(members.back().alignment, field.alignment);
    members.back().can_move &= layout.can_move(field) && !field.is_inherited;
    alignment = std::max(alignment, field.alignment);
  }
  const auto end_of = [&](uint32_t index) {
    return layout.fields[index].offset + layout.fields[index].size_bytes;
  };
  // More padding at the end than the fields need was asked for, as against false sharing.
  if (layout.name.empty() || layout.wraps_value() || members.empty() ||
      layout.fields.back().is_flexible ||
      round_up(end_of(members.back().fields.back()), alignment) != layout.size_bytes)
    return {};
  // The vptr and the bases keep their room, which may end in padding.
  const auto own = std::ranges::find_if(members, &Member::can_move);
  if (own == members.end() || !std::all_of(own, members.end(), std::mem_fn(&Member::can_move)))
    return {};
  Packing packing{.size_bytes = layout.fields[own->fields[0]].offset};
  members.erase(members.begin(), own);
  std::ranges::stable_sort(members, std::greater(), &Member::alignment);
  for (const Member& member : members) {
    const uint64_t bytes = end_of(member.fields.back()) - layout.fields[member.fields[0]].offset;
    packing.size_bytes = round_up(packing.size_bytes, member.alignment) +
                         (member.fields.size() > 1 ? round_up(bytes, member.alignment) : bytes);
    packing.fields.insert(packing.fields.end(), member.fields.begin(), member.fields.end());
  }
  packing.size_bytes = round_up(packing.size_bytes, alignment);
  return packing.size_bytes < layout.size_bytes ? std::optional(packing) : std::nullopt;
}

}  // namespace refprof
