// Runs each selection, and keeps account of what it drops, to bound the heat that shedding lost.
#include "analysis/profile/profile_draft.h"

#include <mutex>

#include "analysis/streams/piece_fates.h"
#include "base/error.h"
#include "base/parallel.h"

namespace refprof {

Pieces ProfileDraft::shed(Pieces pieces, uint64_t kept_bytes, size_t own_bytes,
                          const Lifetimes& lifetimes, Namer& namer) {
  const HeatTotals earlier = totals();
  Dropped dropped;
  const PieceFates fates(pieces, lifetimes);
  HotStreams hot(std::move(pieces), ranks_, options_, earlier,
                 [&](const Pieces& all) { count(all, 1, &fates, dropped); });
  hot.withhold(kept_bytes, fates);
  tally_.add(hot, facts_.thread_references, [&]() -> Namer& { return namer; });
  run_in_parallel({[&] { note_dropped(hot, fates, dropped); },
                   [&] {
                     if (options_.threshold == 0) tally_.add_revisions(hot, namer);
                   }});
  Pieces kept = hot.take_withheld();
  const PieceFates kept_fates(kept, lifetimes);
  count(kept, -1, &kept_fates, dropped_.back());

  tally_.shrink_to(own_bytes);
  memory_bytes_ = tally_.memory_bytes();
  return kept;
}

void ProfileDraft::finish(Pieces pieces, const Lifetimes& lifetimes,
                          const std::function<Namer&()>& namer, Profile& profile) {
  const size_t sheds = dropped_.size();
  const HeatTotals earlier = totals();
  {
    Dropped dropped;
    std::optional<PieceFates> fates;
    if (sheds > 0) fates.emplace(pieces, lifetimes);
    HotStreams hot(std::move(pieces), ranks_, options_, earlier,
                   [&](const Pieces& all) { count(all, 1, fates ? &*fates : nullptr, dropped); });
    tally_.add(hot, facts_.thread_references, namer);
    if (fates) note_dropped(hot, *fates, dropped);
    profile.threshold = hot.threshold();
  }
  REFPROF_ASSERT(references_ <= profile.references());
  tally_.move_into(profile, facts_.objects, namer());
  profile.references_by_pc.assign(references_by_pc_.begin(), references_by_pc_.end());
  if (profile.options.references.granularity == Granularity::object) {
    profile.unnamed_references = unnamed_references_;
  }
  if (sheds > 0) {
    profile.runs.front().shedding = {.times = sheds, .lost_heat_bound = lost_heat_bound(profile)};
  }
}

HeatTotals ProfileDraft::totals() const {
  return {references_, [this](uint64_t threshold) { return tally_.heat_at(threshold); }};
}

void ProfileDraft::count(const Pieces& pieces, int sign, const PieceFates* fates,
                         Dropped& dropped) {
  references_by_pc_.resize(facts_.code.pcs().size());
  std::mutex adding;
  run_on_parts(pieces.all().size(), [&](size_t /*part*/, size_t first, size_t end) {
    std::vector<uint64_t> by_pc(references_by_pc_.size());
    uint64_t references = 0;
    uint64_t unnamed = 0;
    uint64_t unsure = 0;
    for (const Piece& piece : pieces.all().subspan(first, end - first)) {
      pieces.load_later_elements(piece);
      const uint64_t count = piece.count * sign;
      const std::span<const Element> elements = pieces.elements_of(piece);
      for (const Element element : elements) {
        by_pc[pc_of(element)] += count;
        unnamed += ObjectNames::is_plain_address(object_of(element)) ? count : 0;
      }
      references += count * piece.length;
      if (fates != nullptr) unsure += count * fates->count_unsure(piece);
    }
    const std::lock_guard guard(adding);
    for (size_t pc = 0; pc < by_pc.size(); ++pc) references_by_pc_[pc] += by_pc[pc];
    references_ += references;
    unnamed_references_ += unnamed;
    dropped.references += references;
    dropped.unsure += unsure;
  });
}

void ProfileDraft::note_dropped(const HotStreams& hot, const PieceFates& fates, Dropped dropped) {
  dropped.threshold = hot.threshold();
  for (const Piece& stream : hot.streams()) {
    taken_heat_ += heat_of(stream);
    dropped.references -= heat_of(stream);
    dropped.unsure -= stream.count * fates.count_unsure(stream);
  }
  dropped_.push_back(dropped);
}

/// A sequence with an object that was allocated and freed between two selections was counted in
/// full, so dropping it as cold loses nothing. That does not hold if the threshold fell later, nor
/// for SEQUITUR, whose cuts change when it starts anew. Heat that the tally took but the profile
/// lacks was removed by revisions or for lack of room, and counts as lost too.
uint64_t ProfileDraft::lost_heat_bound(const Profile& profile) const {
  const auto heat = static_cast<uint64_t>(profile.hot_heat());
  uint64_t bound = taken_heat_ - std::min(taken_heat_, heat);
  for (const Dropped& dropped : dropped_) {
    const bool is_alike =
        options_.engine == Engine::anchored && dropped.threshold <= profile.threshold;
    bound += is_alike ? dropped.unsure : dropped.references;
  }
  return bound;
}

}  // namespace refprof
