#pragma once

#include <functional>
#include <optional>

#include "analysis/profile/profile_draft.h"
#include "analysis/streams/anchored.h"
#include "analysis/streams/element_feed.h"
#include "analysis/streams/whole_program_streams.h"
#include "program/objects/recording.h"

namespace refprof {

/// The facts and the end of a trace, as a profile keeps them.
Run describe_run(const RunFacts& facts, const TraceEnd& end);

/// 4 GiB, or half of what the machine has or the control group allows if that is less.
uint64_t default_memory_limit();

/// Makes profiles from one pass over a run's references, one for each of several stream options.
/// Its memory is reckoned from the sizes of its tables, not measured, so that it sheds at the same
/// places in every run.
class ProfileBuilder final : public ReferenceSink {
 public:
  /// `variants` replace `options.streams`.
  ProfileBuilder(const AnalysisOptions& options, const std::vector<StreamOptions>& variants,
                 Recording& recording);

  bool needs_only_elements() const override { return true; }
  void on_elements(uint32_t thread, std::span<const Element> elements, uint64_t stores) override;
  void on_gap() override { feed_.add_gap(); }
  void on_checkpoint(const AddressSpace& space) override;
  /// Gives the profiles in the order of the variants.
  void finish(const TraceEnd& end, const std::function<void(Profile)>& receive);

 private:
  struct Variant {
    ProfileDraft draft;
    /// One grammar serves all the variants without one.
    std::optional<AnchoredEngine> anchored;
    /// What is left of the earlier grammars.
    Pieces carried;
  };

  void feed_engines(uint32_t thread, std::span<const Element> elements);
  /// The most that the engines would take if the run ended now.
  uint64_t engine_bytes() const;
  /// What shedding cannot free, without the debug info.
  uint64_t lasting_bytes(const AddressSpace& space) const;
  void shed(const AddressSpace& space, uint64_t room_bytes);

  ReferenceOptions references_;
  uint64_t limit_bytes_;
  RunFacts& facts_;
  Namer& namer_;
  Ranks ranks_;
  std::vector<Variant> variants_;
  std::optional<SequiturEngine> sequitur_;
  uint64_t stores_ = 0;
  uint64_t total_ = 0;
  uint64_t last_engine_bytes_ = 0;
  bool is_near_limit_ = true;
  std::vector<ObjectId> ids_at_last_shed_;
  /// The most that all else than the engines took, if that left them too little.
  uint64_t excess_bytes_ = 0;
  ElementFeed feed_{std::bind_front(&ProfileBuilder::feed_engines, this),
                    std::bind_front(&ProfileBuilder::engine_bytes, this)};
};

}  // namespace refprof
