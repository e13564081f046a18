#include "features/advise/advice.h"

namespace refprof {

std::vector<std::string_view> Change::kinds() const {
  std::vector<std::string_view> names;
  if (fields != FieldChange::none) {
    names.emplace_back(fields == FieldChange::split ? "split" : "reorder");
  }
  if (placement != Placement::unchanged) names.emplace_back("co-allocate");
  if (prefetch_distance != 0) names.emplace_back("prefetch");
  if (huge_pages) names.emplace_back("huge-pages");
  return names;
}

}  // namespace refprof
