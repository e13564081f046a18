// A profile for other tools: CSV, pprof and callgrind.
#include "features/report/profile_report.h"

#include "base/csv.h"
#include "features/report/samples.h"
#include "features/show/places.h"

namespace refprof {

std::string profile_as_csv(const Profile& profile, size_t top) {
  const Catalog& catalog = profile.catalog;
  const double total =
      catalog.has_plain_events() ? profile.hot_heat() : static_cast<double>(profile.references());
  std::string text = "rank,heat,percent,length,streams,function,file,line,site,pcs\n";
  size_t rank = 0;
  for (const Signature& signature : top_of(profile.signatures, top)) {
    const std::string site = signature.touches.empty()
                                 ? ""
                                 : describe(catalog, catalog.origins[signature.touches[0].origin]);
    const auto pcs = mapped(
        signature.pcs, [&](PcId pc) { return describe(catalog, catalog.instructions[pc].pc, {}); });
    text += fmt::format("{},{},{:.6g},{},{},{},{},{}\n", ++rank, signature.heat,
                        percent(signature.heat, total), signature.pcs.size(), signature.streams,
                        frame_as_csv(user_frame(catalog, signature.pcs.front())),
                        csv_text_cell(site), csv_text_cell(fmt::format("{}", fmt::join(pcs, " "))));
  }
  return text;
}

std::string profile_as_pprof(const Profile& profile) {
  return samples_as_pprof(profile, samples_of(profile));
}

std::string profile_as_callgrind(const Profile& profile) {
  return samples_as_callgrind(profile, samples_of(profile));
}

}  // namespace refprof
