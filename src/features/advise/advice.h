// The result of `advise`. Times are those of the machine model, in nanoseconds.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/machine/shapes.h"
#include "analysis/patterns/working_set.h"
#include "features/advise/evidence.h"
#include "features/show/run_notes.h"
#include "input/bursts/kept_bursts.h"
#include "program/types/type_layout.h"

namespace refprof {

/// The cache line that advice reckons with, whatever the shapes of the caches say.
inline constexpr uint64_t kModelLineBytes = 64;

/// The objects of one allocation site, or one global variable.
struct Site {
  OriginId origin{};
  uint64_t objects = 0;
  /// Each object holds several elements.
  bool is_array = false;
  /// Its objects are the nodes of a multimap or a multiset.
  bool repeats_keys = false;
  /// The layout of an object or element. If the type is unsure it has no name, and its fields are
  /// the ranges that were accessed, named by offset ("+0x18") and without declarations.
  TypeLayout layout;
  /// How the type is known, or why it is not.
  std::string type_basis;
  /// The references to each field.
  std::vector<uint64_t> field_references;
  double stall_share = 0;
  std::vector<MissRate> working_set;
};

enum class WalkKind : uint8_t { pointer_chain, stride, indexed };

constexpr std::string_view name_of(WalkKind kind) {
  return std::array{"pointer-chain", "stride", "indexed"}[static_cast<size_t>(kind)];
}

/// A loop's way through the objects or elements (the nodes) of one site.
struct Traversal {
  WalkKind kind = WalkKind::indexed;
  /// An index into the sites.
  uint32_t site = 0;
  /// The instruction that stands for it: the load of the link, or else the one that waits longest.
  PcId pc{};
  /// Indices of the site's fields: those whose loaded values were seen to lead to the next node,
  /// and all that it uses at a tenth of its nodes or more, most used first.
  std::vector<uint32_t> link_fields;
  std::vector<uint32_t> hot_fields;
  int64_t stride_bytes = 0;
  /// Indices of the profile's signatures whose streams run through it, hottest first.
  std::vector<uint32_t> signatures;
  /// What those streams say of its order: see StreamsThrough::order.
  std::optional<double> order;

  /// Of a run in bursts, these counts are those of the bursts. A walk counts where it begins.
  uint64_t visits = 0;
  uint64_t walks = 0;
  uint64_t nodes = 0;
  /// The separate structures, such as lists, that it walks.
  uint64_t instances = 0;
  /// Of the nodes allocated one after the other, the share that belong to different instances.
  double interleaving = 0;
  /// Of the visits to a node that was seen before, the share that the same node followed.
  double stability = 0;
  double lines_per_visit = 0;
  double bytes_used_per_line = 0;
  /// Of the run's memory stall time, from 0 to 1.
  double stall_share = 0;
  /// Its loop's share of the run's sampled CPU time, if there are enough samples.
  std::optional<double> time_share;
  /// An estimate of how many times more often the whole run meets a node than its bursts do.
  double unseen_repeats = 1;
  /// If `pc` lies in a library: the user's instruction that leads there.
  std::optional<PcId> caller;
  Evidence evidence;

  PcId own_pc() const { return caller.value_or(pc); }

  double length() const { return static_cast<double>(visits) / static_cast<double>(walks); }
  double repetitions() const {
    return unseen_repeats * static_cast<double>(visits) / static_cast<double>(nodes);
  }
};

/// This and Placement go from least work to most, and are compared by that.
enum class FieldChange : uint8_t { none, reorder, split };

enum class Placement : uint8_t {
  unchanged,
  /// One pool for the site.
  by_site,
  /// A pool for each instance, filled in the order of allocation.
  by_instance,
  /// The nodes are put in the order in which the traversal first visits them.
  by_visit
};

/// A change that is made alone, and not together with those of fields and placement.
enum class Remedy : uint8_t { none, interchange, tile, pack, pad, align, container };

constexpr std::string_view name_of(Remedy remedy) {
  return std::array{
      "", "interchange", "tile", "pack", "pad", "align", "container"}[static_cast<size_t>(remedy)];
}

/// What to do to one site or one loop, for the sake of one traversal.
struct Change {
  FieldChange fields = FieldChange::none;
  Placement placement = Placement::unchanged;
  /// How many nodes ahead to prefetch; 0 for no prefetching.
  uint32_t prefetch_distance = 0;
  bool huge_pages = false;
  Remedy remedy = Remedy::none;
  bool operator==(const Change&) const = default;

  /// One or more of split, reorder, co-allocate, prefetch and huge-pages, in that order, or a
  /// remedy.
  std::vector<std::string_view> kinds() const {
    if (remedy != Remedy::none) return {name_of(remedy)};
    std::vector<std::string_view> names;
    if (fields != FieldChange::none)
      names.emplace_back(fields == FieldChange::split ? "split" : "reorder");
    if (placement != Placement::unchanged) names.emplace_back("co-allocate");
    if (prefetch_distance != 0) names.emplace_back("prefetch");
    if (huge_pages) names.emplace_back("huge-pages");
    return names;
  }
  /// Any other change is the same whichever traversal of its site called for it.
  bool is_for_one_traversal() const {
    return placement > Placement::by_site || prefetch_distance != 0 ||
           (remedy != Remedy::none && remedy != Remedy::pack);
  }
};

/// How many times faster something gets, at least and at most.
struct GainRange {
  double low = 1;
  double high = 1;
};

struct Finding {
  /// An index into the traversals.
  uint32_t traversal = 0;
  Change change;
  /// Indices of the site's fields: those that go first or stay in the hot part, in their new order;
  /// for other changes, the traversal's hot fields.
  std::vector<uint32_t> fields;
  /// The size of a node, or of its hot part, afterwards.
  uint64_t node_bytes = 0;
  /// Predicted: how many times faster the traversal's loop gets, and the whole run's references.
  double loop_gain = 1;
  double run_gain = 1;
  /// The same for all of the run's CPU time, if there are enough samples of it.
  std::optional<double> whole_run_gain;
  /// The share of the run's memory stall time that goes; negative if it grows.
  double stall_removed = 0;
  /// For each input, its `run_gain`, or nothing if the change was not called for there.
  std::vector<std::optional<double>> run_gain_by_input;
  bool holds_on_all = true;
  /// `tune` can make this change, so the source may stay as it is.
  bool tune_suffices = false;
  /// Around `whole_run_gain`, or without that around what `run_gain` may mean for the whole run.
  GainRange range;
  /// What it is judged by: `whole_run_gain` on a measured machine, and else `run_gain`.
  double merit = 1;
  /// For `tile`: the turns of each tiled loop in one tile.
  uint64_t tile_size = 0;
  /// For a change to several arrays at once: the traversals of all of them.
  std::vector<uint32_t> together;
};

/// What one instruction did to the objects of one site. Together these are all the references.
struct Use {
  PcId pc{};
  OriginId origin{};
  /// Such as "Order::next" or "+0x18"; empty unless it keeps to one field of one of the sites.
  std::string field;
  uint64_t references = 0;
  double stall_ns = 0;
};

/// A loop or function, and its share of the run's time.
struct HotSpot {
  PcId pc{};
  double share = 0;
};

/// Where the run's time goes: by its samples, or else by the model.
struct TimeUse {
  bool is_sampled = false;
  double waiting_share = 0;
  /// That of dense loops which use most of the memory's bandwidth. They are slow without waiting.
  double streaming_share = 0;
  /// Largest first.
  std::vector<HotSpot> hot_spots;
};

/// A change that would pay if a traversal's data were larger.
struct Forecast {
  Finding finding;
  uint64_t bytes_now = 0;
  uint64_t bytes_then = 0;
};

struct Advice {
  /// That of the first input. All PCs, origins and signatures refer to it.
  Profile profile;
  std::vector<InputRun> inputs;
  HierarchyShape machine;
  BurstSummary bursts;
  /// The time of the run's references, and the part of it that a perfect cache would save.
  double run_ns = 0;
  double stall_ns = 0;
  /// Most stall time first.
  std::vector<Site> sites;
  std::vector<Traversal> traversals;
  std::vector<Use> uses;
  /// Best first.
  std::vector<Finding> findings;
  /// The changes that were replayed and are not worth making.
  std::vector<Finding> rejected;
  /// Sentences for the user, such as that the run fits in the cache.
  std::vector<std::string> notes;
  TimeUse time;
  std::vector<MissRate> working_set;
  /// Only if there are no findings.
  std::optional<Forecast> forecast;
  /// The machine is this one, as it was measured.
  bool is_machine_measured = false;
  /// The recording shows which memory is on huge pages already.
  bool knows_page_sizes = false;
};

}  // namespace refprof
