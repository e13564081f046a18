// Reckons memory from the sizes of tables and does not measure it, so that one trace always sheds
// at the same places.
#include "analysis/profile/profile_builder.h"

#include <unistd.h>

#include <future>

#include "analysis/profile/sampled_places.h"
#include "base/cgroup.h"
#include "program/objects/changed_files.h"

namespace refprof {

namespace {

/// The fixed memory: refprof's code, the recorder's ring or a reader's buffers, and the feed.
constexpr uint64_t kBaseBytes = 42 << 20;
/// With less, the engines would shed at every checkpoint.
constexpr uint64_t kLeastRoomBytes = 16 << 20;
constexpr size_t kFeedLag = 6;
/// About the most that an engine grows while it works through kFeedLag blocks.
constexpr uint64_t kLagBytes = 80 << 20;
/// This much holds fewer than 2^31 elements and 2^30 nodes, so that no index of theirs wraps.
constexpr uint64_t kMaxRoomBytes = uint64_t{16} << 30;

}  // namespace

Run describe_run(const RunFacts& facts, const TraceEnd& end) {
  Run run{facts.command,
          end.status,
          end.truncated,
          facts.warnings,
          facts.allocations,
          facts.thread_references,
          facts.unsampled_accesses,
          Shedding(),
          end.sources,
          end.child_signal,
          end.has_sanitizer,
          facts.recorder};
  run.warnings.insert(run.warnings.end(), end.warnings.begin(), end.warnings.end());
  std::ranges::move(notes_on_changed_modules(facts.code), std::back_inserter(run.warnings));
  return run;
}

uint64_t default_memory_limit() {
  const uint64_t machine_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const uint64_t bytes = std::min(machine_bytes, cgroup_memory_limit().value_or(machine_bytes));
  return std::clamp(bytes / 2, kLeastRoomBytes, uint64_t{4} << 30);
}

ProfileBuilder::ProfileBuilder(const AnalysisOptions& options,
                               const std::vector<StreamOptions>& settings, Recording& recording)
    : references_(options.references),
      limit_bytes_(options.memory_limit != 0 ? std::max(options.memory_limit, kLeastRoomBytes)
                                             : default_memory_limit()),
      facts_(recording.facts()),
      namer_(recording.namer()) {
  for (const StreamOptions& streams : settings) {
    validate(streams);
    settings_.push_back({{streams, ranks_, facts_}});
    if (streams.engine == Engine::anchored) {
      settings_.back().anchored.emplace(streams, ranks_);
    } else {
      sequitur_.emplace();
    }
  }
}

void ProfileBuilder::on_elements(uint32_t thread, std::span<const Element> elements,
                                 uint64_t stores) {
  ranks_.update(facts_);
  namer_.read_ahead();
  total_ += elements.size();
  stores_ += stores;
  if (facts_.has_pcs) feed_.add(thread, elements);
}

void ProfileBuilder::feed_engines(uint32_t thread, std::span<const Element> elements) {
  const auto feed = [&](auto& engine) {
    if (engine) elements.empty() ? engine->add_gap(thread) : engine->add(thread, elements);
  };
  for (Setting& setting : settings_) feed(setting.anchored);
  feed(sequitur_);
}

void ProfileBuilder::on_checkpoint(const AddressSpace& space) {
  // A long lag hides the engines' pauses, but the size that they report is then out of date.
  const uint64_t bytes =
      feed_.hand_over(is_near_limit_ ? 1 : kFeedLag).value_or(last_engine_bytes_);
  const uint64_t growth = bytes - std::min(bytes, std::exchange(last_engine_bytes_, bytes));
  const uint64_t coming_bytes = bytes + growth;
  const uint64_t least_room = std::clamp(limit_bytes_ / 8, kLeastRoomBytes, kMaxRoomBytes);
  // Far from the limit, the size of the debug info is not worth a wait.
  const uint64_t others =
      lasting_bytes(space) + (coming_bytes < least_room ? 0 : namer_.memory_bytes());
  if (others + std::min(coming_bytes, least_room) > limit_bytes_) {
    excess_bytes_ = std::max(excess_bytes_, others);
  }
  const uint64_t room_bytes =
      std::clamp(limit_bytes_ - std::min(limit_bytes_, others), least_room, kMaxRoomBytes);
  is_near_limit_ = coming_bytes + kLagBytes * settings_.size() >= room_bytes;
  if (coming_bytes < room_bytes) return;
  feed_.hand_over(0);
  shed(space, room_bytes);
  last_engine_bytes_ = engine_bytes();
}

uint64_t ProfileBuilder::engine_bytes() const {
  uint64_t held = 0;
  // A grammar's tables double as they grow, and are gone before the selection begins.
  uint64_t passing = sequitur_ ? sequitur_->memory_bytes() * 3 / 2 : 0;
  for (const Setting& setting : settings_) {
    const StreamOptions& options = setting.draft.options();
    const PieceLoad own = setting.anchored ? setting.anchored->load() : setting.carried.load();
    const PieceLoad cut = setting.anchored ? PieceLoad() : sequitur_->load(options.max_length);
    held += own.held_bytes();
    passing = std::max(passing, own.selection_bytes(options.min_length) + cut.held_bytes() +
                                    cut.selection_bytes(options.min_length));
  }
  return held + passing;
}

uint64_t ProfileBuilder::lasting_bytes(const AddressSpace& space) const {
  uint64_t bytes =
      kBaseBytes + outside_bytes_ + space.memory_bytes() + facts_.objects.memory_bytes();
  for (const Setting& setting : settings_) bytes += setting.draft.memory_bytes();
  return bytes;
}

void ProfileBuilder::shed(const AddressSpace& space, uint64_t room_bytes) {
  namer_.name_code();
  Lifetimes lifetimes(facts_.objects, std::exchange(ids_at_last_shed_, facts_.objects.next_ids()));
  for (const ObjectId object : space.heap_objects()) lifetimes.set_live(object);
  for (const Setting& setting : settings_) {
    if (!setting.anchored) continue;
    for (const Element it : setting.anchored->uncut_elements()) lifetimes.set_live(object_of(it));
  }
  const WholeProgramStreams grammars = sequitur_ ? sequitur_->finish() : WholeProgramStreams();
  for (Setting& setting : settings_) {
    const auto shed_pieces = [&](Pieces pieces) {
      return setting.draft.shed(std::move(pieces), room_bytes / 2 / settings_.size(),
                                limit_bytes_ / 4 / settings_.size(), lifetimes, namer_);
    };
    if (setting.anchored) {
      setting.anchored->replace_pieces(shed_pieces);
    } else {
      setting.carried = shed_pieces(
          grammars.cut(setting.draft.options().max_length, std::exchange(setting.carried, {})));
    }
  }
}

void ProfileBuilder::finish(const TraceEnd& end, const std::function<void(Profile)>& receive) {
  const std::shared_future<void> naming =
      std::async(std::launch::async, [this] { namer_.name_code(); });
  const auto namer = [&]() -> Namer& { return naming.get(), namer_; };
  feed_.hand_over(0);
  const WholeProgramStreams grammars = sequitur_ ? sequitur_->finish() : WholeProgramStreams();
  const Lifetimes lifetimes(facts_.objects, ids_at_last_shed_);
  for (Setting& setting : settings_) {
    const StreamOptions& options = setting.draft.options();
    Profile profile{.options = {references_, options},
                    .runs = {describe_run(facts_, end)},
                    .loads = total_ - stores_,
                    .stores = stores_};
    setting.draft.finish(setting.anchored
                             ? setting.anchored->finish()
                             : grammars.cut(options.max_length, std::move(setting.carried)),
                         lifetimes, namer, profile);
    Run& run = profile.runs.front();
    if (run.shedding.times > 0) run.shedding.limit_bytes = limit_bytes_;
    if (excess_bytes_ > 0) {
      run.warnings.push_back(fmt::format(
          "--memory-limit may have been passed: what cannot be shed, such as the map of the live "
          "heap and the debug info, took {} MiB",
          excess_bytes_ >> 20));
    }
    profile.catalog = namer_.catalog();
    profile.cuts = {kCutsVersion, ranks_.unread_modules()};
    profile.samples = sampled_places(facts_.samples, profile.catalog);
    receive(std::move(profile));
  }
}

Profile finished_profile(ProfileBuilder& builder, Recording& recording) {
  recording.progress().begin("selecting hot streams");
  Profile result;
  builder.finish(recording.end(), [&](Profile profile) { result = std::move(profile); });
  if (recording.end().sources.empty()) result.runs.front().sources = stamp_sources(result.catalog);
  return result;
}

Profile profile_of(Recording& recording, const AnalysisOptions& options) {
  ProfileBuilder builder(options, {options.streams}, recording);
  recording.read(builder);
  return finished_profile(builder, recording);
}

}  // namespace refprof
