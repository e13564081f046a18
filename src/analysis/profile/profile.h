// A profile: a run's hot data streams, summed by signature (their list of PCs), with their names.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "analysis/streams/hot_streams.h"
#include "base/process.h"
#include "program/objects/catalog.h"

namespace refprof {

struct AnalysisOptions {
  ReferenceOptions references;
  StreamOptions streams;
  /// In bytes; 0 stands for the default. A profile does not keep it.
  uint64_t memory_limit = 0;
};

/// What shedding did to a run's profile. All fields are 0 if the memory limit was not reached.
struct Shedding {
  uint64_t limit_bytes = 0;
  uint64_t times = 0;
  /// Without a limit, the streams at the same threshold could have had at most this much more heat.
  uint64_t lost_heat_bound = 0;
  bool operator==(const Shedding&) const = default;
};

/// A run that a profile describes.
struct Run {
  std::vector<std::string> command;
  ExitStatus status;
  /// References were lost.
  bool truncated = false;
  std::vector<std::string> warnings;
  uint64_t allocations = 0;
  /// For each thread.
  std::vector<uint64_t> references;
  /// The number of accesses that fell between the bursts of sampling.
  uint64_t unsampled_accesses = 0;
  Shedding shedding;
  /// These three are as in TraceEnd.
  std::vector<SourceStamp> sources;
  int child_signal = 0;
  bool has_sanitizer = false;
  /// See RunStart.
  std::string recorder;

  bool crashed() const { return status.crashed() || ExitStatus{.signal = child_signal}.crashed(); }
  /// The program did not succeed, or the end of its trace is missing.
  bool failed() const { return !status.succeeded() || truncated; }
  bool has_references() const {
    return std::ranges::any_of(references, [](uint64_t count) { return count > 0; });
  }
  /// The program succeeded and nothing is missing, so that finding nothing in it means something.
  bool is_flawless() const { return !failed() && has_references() && warnings.empty(); }
  bool operator==(const Run&) const = default;
};

/// The part of a signature's heat that falls on the objects of one origin.
struct Touch {
  OriginId origin{};
  double heat = 0;
  bool operator==(const Touch&) const = default;
};

struct ThreadHeat {
  uint32_t thread = 0;
  uint64_t heat = 0;
  bool operator==(const ThreadHeat&) const = default;
};

/// The hot data streams that have one list of PCs.
struct Signature {
  std::vector<PcId> pcs;
  /// A whole number, except after a scaled merge.
  double heat = 0;
  uint64_t streams = 0;
  /// How many of the profile's runs have it.
  uint32_t runs = 1;
  /// Hottest first.
  std::vector<Touch> touches;
  /// In the order of threads. Empty if only one thread made references, and after a merge.
  std::vector<ThreadHeat> threads;
  bool operator==(const Signature&) const = default;
};

struct StreamObject {
  OriginId origin{};
  /// A heap object's start, a global's offset in its module, or else the address.
  uint64_t address = 0;
  /// A heap object's place among the run's allocations, from 1; else 0.
  uint64_t counter = 0;
  bool operator==(const StreamObject&) const = default;
};

struct Stream {
  uint32_t signature = 0;
  uint64_t count = 0;
  /// One for each PC of the signature.
  std::vector<StreamObject> objects;
  bool operator==(const Stream&) const = default;
};

/// The samples at one instruction, as reached from one place in the user's code.
struct SampledPlace {
  PcId pc{};
  /// The user's call that led there, or `pc` if that is the user's own.
  PcId own_call{};
  /// The first of `own_call` and its callers that lies in a loop, and the offset of the head of its
  /// innermost one. That is 0 if none does, and is looked for only where there is time.
  PcId in_loop{};
  uint64_t loop_head = 0;
  /// See Sample.
  double cpu_ns = 0;
  double accesses = 0;
  bool operator==(const SampledPlace&) const = default;
};

/// What the references of some code cost on the standard machine: see machine/standard_core.h.
struct Cost {
  double references = 0;
  /// The lines that each level of cache lacked, and the pages that the TLB did.
  double l1_misses = 0;
  double l2_misses = 0;
  double l3_misses = 0;
  double tlb_misses = 0;
  double stall_ns = 0;
  /// The misses for which it is known how much of their lines was used, and the sum of those bytes.
  double watched_misses = 0;
  double used_bytes = 0;
  /// The references in hot streams. It is not stored, as the signatures tell it.
  double hot_references = 0;

  /// Adds `factor` times the other.
  void add(const Cost& other, double factor = 1);
  bool operator==(const Cost&) const = default;
};

/// Stands for data that nothing tells of, such as that of an instruction too rare to be sampled.
inline constexpr OriginId kUnknownOrigin{UINT32_MAX};

/// The cost of one instruction's references to one field of the objects of one origin.
struct UseCost {
  PcId pc{};
  OriginId origin{};
  /// "Order::next"; the type alone if it uses no few fields; empty if the type is unknown.
  std::string field;
  Cost cost;
  bool operator==(const UseCost&) const = default;
};

/// For summing them.
using UseCosts = std::map<std::tuple<PcId, OriginId, std::string>, Cost>;
inline std::vector<UseCost> listed(const UseCosts& sums) {
  return mapped(sums, [](const auto& sum) {
    const auto& [pc, origin, field] = sum.first;
    return UseCost{pc, origin, field, sum.second};
  });
}

/// Counts the changes of the rule by which sequences are cut: see streams/ranks.h.
inline constexpr uint32_t kCutsVersion = 1;

/// Signatures can be compared only if their sequences were cut by one rule.
struct Cuts {
  /// 0 is the rule of profile version 1, which ranked instructions by their module's identity.
  uint32_t version = 0;
  /// The identities of the modules whose files were gone, so that offsets stood in for their code.
  std::vector<std::string> unread_modules;
  bool operator==(const Cuts&) const = default;
};

struct Profile {
  AnalysisOptions options;
  /// More than one after a merge.
  std::vector<Run> runs;
  Catalog catalog;
  uint64_t loads = 0;
  uint64_t stores = 0;
  /// For each instruction of the catalog.
  std::vector<double> references_by_pc;
  /// The least heat of a hot stream. After a merge it is the lowest of the runs' thresholds.
  uint64_t threshold = 0;
  /// Hottest first.
  std::vector<Signature> signatures;
  std::vector<FlowEdge> signature_flow;
  /// The hottest streams, hottest first, and the edges among them. A merge keeps neither.
  std::vector<Stream> streams;
  std::vector<FlowEdge> stream_flow;
  /// The references to memory that is no heap block, stack or module.
  uint64_t unnamed_references = 0;
  std::vector<SampledPlace> samples;
  Cuts cuts;
  /// The kStandardMachine that gave the costs; 0 if there are none.
  uint32_t machine = 0;
  std::vector<UseCost> costs;

  uint64_t references() const { return loads + stores; }
  double hot_heat() const;
  std::vector<double> heat_by_origin() const;
  /// For each instruction, its references in hot streams.
  std::vector<double> heat_by_pc() const;
  /// In percent.
  double coverage() const;
  uint64_t stream_count() const;
  uint64_t allocations() const;
  /// The number of threads that made a reference.
  uint64_t threads() const;
  /// Empty unless all runs name the same one.
  std::string recorder() const;
  bool truncated() const;
  bool sampled() const;
  uint64_t lost_heat_bound() const;
  double sampled_cpu_ns() const;
  double sampled_accesses() const;
};

/// Puts the hottest first, and returns the new index of each.
std::vector<uint32_t> sort_signatures(std::vector<Signature>& signatures);

/// Adds the heat to the signature's touch of the same origin, which is created if needed.
inline void add_touch(Signature& signature, const Touch& touch) {
  const auto known = std::ranges::find(signature.touches, touch.origin, &Touch::origin);
  if (known == signature.touches.end()) {
    signature.touches.push_back(touch);
  } else {
    known->heat += touch.heat;
  }
}
void sort_touches(Signature& signature);

/// Sums the counts of equal edges.
class FlowCounter {
 public:
  void add(uint32_t from, uint32_t to, uint64_t count) {
    counts_[uint64_t{from} << 32 | to] += count;
  }
  size_t size() const { return counts_.size(); }
  /// Most frequent first.
  std::vector<FlowEdge> edges() const;
  /// Gives the nodes new indices. Keeps the `edge_count` most frequent edges among the nodes whose
  /// new index is below `node_count`.
  void renumber(const std::vector<uint32_t>& new_index, size_t node_count, size_t edge_count);

 private:
  absl::flat_hash_map<uint64_t, uint64_t> counts_;
};

}  // namespace refprof
