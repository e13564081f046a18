// Works out what the objects of a site look like, and which of their fields each use touches.
#pragma once

#include "features/advise/advice.h"
#include "features/advise/use_counts.h"

namespace refprof {

/// The user's word on the type of a site: SITE is FILE:LINE, a function, a global, or
/// MODULE+OFFSET, as results print them.
struct TypeOverride {
  std::string site;
  std::string type;

  bool names(const Catalog& catalog, const Origin& origin) const;
  /// Fails unless it names one of the origins.
  void require_site(const Catalog& catalog) const;
};

/// The index of the one field that a use keeps to, if it does.
std::optional<uint32_t> field_of(const Site& site, const UseCounts& use);
/// The indices of all the fields that it can touch.
std::vector<uint32_t> fields_under(const Site& site, const UseCounts& use);
/// Adds the use to the site's `field_references`.
void add_field_references(Site& site, const UseCounts& use);

class SiteDescriber {
 public:
  /// Fails if an override names no site of the run, or no type.
  SiteDescriber(const Catalog& catalog, Replay& replay, std::span<UseCounts> uses,
                std::span<const TypeOverride> overrides);

  /// If its blocks have a header, the offsets of its uses and steps then leave that out.
  Site describe(SiteId id);

 private:
  FoundType find_type(const Origin& origin, const HeapEvidence& evidence);

  const Catalog& catalog_;
  Replay& replay_;
  std::span<UseCounts> uses_;
  TypeFinder types_;
  std::vector<std::pair<TypeOverride, TypeLayout>> overrides_;
};

}  // namespace refprof
