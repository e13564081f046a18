// Makes profiles from one pass over a run's references, one for each of several stream options. It
// feeds the engines on another core, and has them shed at the memory limit (see profile_draft.h).
#pragma once

#include <functional>
#include <optional>

#include "analysis/profile/profile_draft.h"
#include "analysis/streams/anchored.h"
#include "analysis/streams/whole_program_streams.h"
#include "base/feed.h"
#include "program/objects/recording.h"

namespace refprof {

/// The facts and the end of a trace, as a profile keeps them.
Run describe_run(const RunFacts& facts, const TraceEnd& end);

/// 4 GiB, or half of what the machine has or the control group allows if that is less.
uint64_t default_memory_limit();

class ProfileBuilder final : public ReferenceSink {
 public:
  /// `settings` replace `options.streams`.
  ProfileBuilder(const AnalysisOptions& options, const std::vector<StreamOptions>& settings,
                 Recording& recording);

  bool needs_only_elements() const override { return true; }
  void on_elements(uint32_t thread, std::span<const Element> elements, uint64_t stores) override;
  void on_gap() override { feed_.add_gap(); }
  void on_checkpoint(const AddressSpace& space) override;
  /// Counts another sink's memory towards the limit.
  void set_outside_bytes(uint64_t bytes) { outside_bytes_ = bytes; }
  /// Gives the profiles in the order of the settings.
  void finish(const TraceEnd& end, const std::function<void(Profile)>& receive);

 private:
  struct Setting {
    ProfileDraft draft;
    /// Empty for a setting of the sequitur engine. All those share `sequitur_`.
    std::optional<AnchoredEngine> anchored;
    /// With the sequitur engine, the pieces that the latest shedding withheld.
    Pieces carried;
  };

  void feed_engines(uint32_t thread, std::span<const Element> elements);
  /// The peak memory of the engines and the selection, if the run ended here.
  uint64_t engine_bytes() const;
  /// The memory that shedding cannot free, not counting the debug info.
  uint64_t lasting_bytes(const AddressSpace& space) const;
  void shed(const AddressSpace& space, uint64_t room_bytes);

  ReferenceOptions references_;
  uint64_t limit_bytes_;
  RunFacts& facts_;
  Namer& namer_;
  Ranks ranks_;
  std::vector<Setting> settings_;
  std::optional<SequiturEngine> sequitur_;
  uint64_t outside_bytes_ = 0;
  uint64_t stores_ = 0;
  uint64_t total_ = 0;
  uint64_t last_engine_bytes_ = 0;
  bool is_near_limit_ = true;
  std::vector<ObjectId> ids_at_last_shed_;
  /// The peak of the memory that cannot be shed, or 0 if it always left the engines enough room.
  uint64_t excess_bytes_ = 0;
  Feed<Element> feed_{std::bind_front(&ProfileBuilder::feed_engines, this),
                      std::bind_front(&ProfileBuilder::engine_bytes, this)};
};

/// Makes the recording's first pass, whose references must be chosen as `options` says.
Profile profile_of(Recording& recording, const AnalysisOptions& options);

/// The profile of a builder with one setting, once the recording has been read into it.
Profile finished_profile(ProfileBuilder& builder, Recording& recording);

}  // namespace refprof
