// Parses and checks the shapes of --cache and --tlb, and completes them for timing.
#include "analysis/machine/shapes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <bit>
#include <span>

#include "base/amount.h"
#include "base/error.h"

namespace refprof {

namespace {

constexpr uint64_t kMaxLines = 1 << 24;
constexpr uint64_t kMaxCacheLineBytes = 1 << 30;

std::vector<std::string> three_fields(const std::string& text, const char* form) {
  std::vector<std::string> fields = absl::StrSplit(text, ',');
  if (fields.size() != 3) fail("'{}' is not of the form {}", text, form);
  for (std::string& field : fields) absl::StripAsciiWhitespace(&field);
  return fields;
}

uint64_t parse_line_bytes(const std::string& text, const char* noun) {
  const uint64_t bytes = parse_amount(text, 1024);
  if (!std::has_single_bit(bytes) || bytes > kMaxCacheLineBytes) {
    fail("the {} size is {} bytes; it must be a power of two, up to 1G", noun, bytes);
  }
  return bytes;
}

CacheShape with_ways(uint64_t lines, const std::string& ways_text, uint64_t line_bytes,
                     const char* nouns) {
  if (lines == 0 || lines > kMaxLines) {
    fail("it has {} {}, and must have from 1 to {}", lines, nouns, kMaxLines);
  }
  const uint64_t ways =
      absl::EqualsIgnoreCase(ways_text, "full") ? lines : parse_amount(ways_text, 1024);
  if (ways == 0 || lines % ways != 0) {
    fail("its {} {} do not divide into sets of {} ways; give a divisor, or `full`", lines, nouns,
         ways);
  }
  return {static_cast<uint32_t>(lines), static_cast<uint32_t>(ways), line_bytes};
}

CacheShape parse_level(const std::string& text) {
  const auto fields = three_fields(text, "SIZE,WAYS|full,LINE, such as 32k,8,64");
  const uint64_t size_bytes = parse_amount(fields[0], 1024);
  const uint64_t line_bytes = parse_line_bytes(fields[2], "line");
  if (size_bytes % line_bytes != 0) {
    fail("its size, {} bytes, is not a whole number of {}-byte lines", size_bytes, line_bytes);
  }
  return with_ways(size_bytes / line_bytes, fields[1], line_bytes, "lines");
}

}  // namespace

HierarchyShape parse_hierarchy(const std::string& text) {
  if (absl::EqualsIgnoreCase(text, "host")) return host_hierarchy();
  std::vector<CacheShape> levels;
  for (const std::string& level : std::vector<std::string>(absl::StrSplit(text, '+'))) {
    const CacheShape shape = parse_level(level);
    if (!levels.empty() && shape.line_bytes < levels.back().line_bytes) {
      fail("level {} has shorter lines than the level before it", levels.size() + 1);
    }
    levels.push_back(shape);
  }
  if (levels.size() > kMaxLevels) {
    fail("it has {} levels, and the limit is {}", levels.size(), kMaxLevels);
  }
  return {levels};
}

CacheShape parse_tlb(const std::string& text) {
  const auto fields = three_fields(text, "ENTRIES,WAYS|full,PAGE, such as 64,4,4k");
  return with_ways(parse_amount(fields[0], 1024), fields[1], parse_line_bytes(fields[2], "page"),
                   "entries");
}

HierarchyShape as_typical_server(HierarchyShape shape, bool huge_pages) {
  shape.tlb = shape.tlb.value_or(CacheShape{64, 4});
  shape.tlb->line_bytes = huge_pages ? 2 << 20 : 4096;
  shape.second_tlb = shape.second_tlb.value_or(CacheShape{2048, 8});
  shape.second_tlb->line_bytes = shape.tlb->line_bytes;
  shape.first_shared_level = 2;
  // More ways would hardly change a hit, and are slow to model.
  for (CacheShape& level : std::span(shape.levels).subspan(1)) {
    level.ways = std::min(level.ways, 16U);
    level.lines -= level.lines % level.ways;
  }
  return shape;
}

}  // namespace refprof
