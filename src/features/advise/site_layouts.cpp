// Takes a site's layout from its type if that is known, and else from the accessed bytes.
#include "features/advise/site_layouts.h"

#include <absl/strings/match.h>

#include <map>
#include <numeric>

#include "base/error.h"

namespace refprof {

namespace {

/// Without a type, a larger object or step is not taken for one record.
constexpr uint64_t kMaxRecordBytes = 1024;
constexpr uint64_t kLeastRecords = 16;

using ByteRange = std::pair<uint64_t, uint64_t>;

/// The bytes of an object or element that a use can touch, in order.
std::vector<ByteRange> bytes_under(const Site& site, const UseCounts& counts) {
  if (counts.keeps_to_header) return {};
  const OffsetUse& use = counts.offsets;
  const uint64_t size = site.layout.size_bytes;
  const uint64_t step = std::gcd(use.step, size);
  const bool wraps = use.least_offset / size != use.most_offset / size;
  const bool is_listed =
      !wraps && use.most_offset < std::min<uint64_t>(size, counts.low_offsets.size());
  const uint64_t last = wraps ? size - 1 : use.most_offset % size;
  std::vector<ByteRange> ranges;
  for (uint64_t start = use.least_offset % (wraps ? step : size); start <= last; start += step) {
    if (is_listed && !counts.low_offsets[start]) continue;
    if (ranges.empty() || ranges.back().second < start) ranges.emplace_back(start, 0);
    ranges.back().second = std::min(size, start + use.size_bytes);
  }
  return ranges;
}

void leave_out_header(UseCounts& use, uint64_t header_bytes) {
  OffsetUse& offsets = use.offsets;
  use.keeps_to_header = offsets.most_offset < header_bytes;
  offsets.least_offset -= std::min(offsets.least_offset, header_bytes);
  offsets.most_offset -= std::min(offsets.most_offset, header_bytes);
  use.low_offsets >>= header_bytes;
}

/// The size of an array's elements, judged by the steps of its busy instructions.
uint64_t element_bytes(std::span<const OffsetUse> uses) {
  uint64_t step = 0;
  for (const OffsetUse& use : uses) {
    if (10 * use.count >= uses.front().count) step = std::gcd(step, use.step);
  }
  return step == 0 || step > kMaxRecordBytes ? uses.front().size_bytes : step;
}

/// The busiest uses claim their bytes first, so that a memset does not hide the fields.
std::vector<Field> observed_fields(const Site& site, std::span<UseCounts* const> uses) {
  std::map<uint64_t, uint64_t> end_by_start;
  for (const UseCounts* use : uses) {
    for (const auto& [start, end] : bytes_under(site, *use)) {
      const auto after = end_by_start.lower_bound(end);
      if (after == end_by_start.begin() || std::prev(after)->second <= start) {
        end_by_start[start] = end;
      }
    }
  }
  return mapped(end_by_start, [](const ByteRange& range) {
    const uint64_t size = range.second - range.first;
    return Field{fmt::format("+{:#x}", range.first), "", range.first, size,
                 std::gcd(uint64_t{8}, size)};
  });
}

/// The nodes have the same types as those of a map or a set, so only the callers tell.
bool allocates_for_repeated_keys(const Catalog& catalog, std::span<const PcId> calls) {
  return std::ranges::any_of(calls, [&](PcId call) {
    return std::ranges::any_of(catalog.instructions[call].frames, [](const Frame& frame) {
      return absl::StrContains(frame.file, "bits/stl_multi") ||
             absl::StrContains(frame.function, "unordered_multi");
    });
  });
}

}  // namespace

bool TypeOverride::names(const Catalog& catalog, const Origin& origin) const {
  const std::string place = fmt::format("/{}:{}", origin.place.file, origin.place.line);
  return site == origin.place.function || place.ends_with('/' + site) ||
         site == fmt::format("{}+{:#x}", catalog.modules[origin.pc.module].file_name(),
                             origin.pc.offset);
}

void TypeOverride::require_site(const Catalog& catalog) const {
  if (std::ranges::any_of(catalog.origins, [&](const Origin& it) { return names(catalog, it); }))
    return;
  fail("--type {}={}: the run has no such allocation site or global; name it as FILE:LINE", site,
       type);
}

std::vector<uint32_t> fields_under(const Site& site, const UseCounts& use) {
  const std::vector<ByteRange> ranges = bytes_under(site, use);
  std::vector<uint32_t> indices;
  for (uint32_t index = 0; index < site.layout.fields.size(); ++index) {
    const Field& field = site.layout.fields[index];
    const auto range = std::ranges::upper_bound(ranges, field.offset, {}, &ByteRange::second);
    if (range != ranges.end() && range->first < field.offset + field.size_bytes) {
      indices.push_back(index);
    }
  }
  return indices;
}

std::optional<uint32_t> field_of(const Site& site, const UseCounts& use) {
  const std::vector<uint32_t> indices = fields_under(site, use);
  return indices.size() == 1 ? std::optional(indices.front()) : std::nullopt;
}

void add_field_references(Site& site, const UseCounts& use) {
  const std::vector<uint32_t> under = fields_under(site, use);
  // One reference covers them all, or else they share its references.
  const uint64_t shares = use.offsets.step % site.layout.size_bytes == 0 ? 1 : under.size();
  for (const uint32_t field : under) site.field_references[field] += use.count() / shares;
}

SiteDescriber::SiteDescriber(const Catalog& catalog, Replay& replay, std::span<UseCounts> uses,
                             std::span<const TypeOverride> overrides)
    : catalog_(catalog), replay_(replay), uses_(uses), types_(catalog) {
  for (const TypeOverride& given : overrides)
    overrides_.emplace_back(given, types_.named(given.type));
}

FoundType SiteDescriber::find_type(const Origin& origin, const HeapEvidence& evidence) {
  for (const auto& [given, layout] : overrides_) {
    // One line can also allocate something else, such as the characters of a string.
    if (given.names(catalog_, origin) && evidence.most_bytes >= layout.size_bytes) {
      FoundType found{layout, "given by --type"};
      found.is_array = evidence.most_bytes >= 2 * layout.size_bytes &&
                       evidence.size_step % std::max<uint64_t>(layout.size_bytes, 1) == 0;
      return found;
    }
  }
  if (origin.kind == RegionKind::heap) return types_.of_heap(evidence);
  if (evidence.most_bytes != 0) return types_.of_global(origin.pc, evidence.most_bytes);
  return {.basis = "it is neither a heap block nor a named variable"};
}

Site SiteDescriber::describe(SiteId id) {
  const SiteTable::Entry& entry = replay_.sites()[id];
  Site site{.origin = entry.origin};
  const Origin& origin = catalog_.origins[site.origin];
  HeapEvidence evidence{entry.calls, UINT64_MAX};
  const auto add_object = [&](uint64_t size_bytes) {
    evidence.least_bytes = std::min(evidence.least_bytes, size_bytes);
    evidence.most_bytes = std::max(evidence.most_bytes, size_bytes);
    evidence.size_step = std::gcd(evidence.size_step, size_bytes);
  };
  if (origin.kind != RegionKind::heap) {
    add_object(origin.allocated_bytes);
    site.objects = 1;
  }
  const auto& contexts = replay_.recording().facts().objects.contexts();
  for (size_t context = 0; context < contexts.size(); ++context) {
    if (replay_.sites().sites_of_contexts()[context] == id)
      site.objects += contexts[context].allocations;
  }
  for (const HeapHistory::Block& block : std::span(replay_.heap().blocks).subspan(1)) {
    if (replay_.sites().sites_of_contexts()[block.context] == id) add_object(block.size_bytes);
  }
  std::vector<UseCounts*> uses;
  for (size_t use = 1; use < uses_.size(); ++use) {
    if (replay_.uses()[use].site == id) uses.push_back(&uses_[use]);
  }
  std::ranges::stable_sort(uses, std::greater(), &UseCounts::count);
  for (const UseCounts* use : uses) evidence.uses.push_back(use->offsets);

  site.repeats_keys = allocates_for_repeated_keys(catalog_, entry.calls);
  const FoundType found = find_type(origin, evidence);
  site.type_basis = found.basis;
  if (found.layout && found.layout->size_bytes > 0) {
    site.layout = *found.layout;
    site.is_array = found.is_array;
    replay_.leave_out_header(id, found.header_bytes);
    for (UseCounts* use : uses) leave_out_header(*use, found.header_bytes);
    // Spare room belongs to the object.
    if (!site.is_array) {
      site.layout.size_bytes =
          std::max(site.layout.size_bytes + found.header_bytes, evidence.most_bytes) -
          found.header_bytes;
    }
  } else {
    site.is_array = site.objects < kLeastRecords || evidence.most_bytes > kMaxRecordBytes;
    site.layout.size_bytes =
        std::max<uint64_t>(1, site.is_array ? element_bytes(evidence.uses) : evidence.most_bytes);
    site.layout.fields = observed_fields(site, uses);
  }
  site.field_references.resize(site.layout.fields.size());
  return site;
}

}  // namespace refprof
