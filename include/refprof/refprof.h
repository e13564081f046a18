// refprof as a library. Every function reports failure by throwing refprof::Error. A Trace and a
// Profile never change, are cheap to copy, and may be shared between threads.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "refprof/error.h"

#pragma GCC visibility push(default)

/// Programs may leave out the `v1`.
namespace refprof::v1 {

/// Such as "0.1.0".
const char* version();

/// A run's references, in a file.
class Trace {
 public:
  /// A file or folder in any format that `refprof analyze` reads, as its `--input-format` names it.
  /// It is read anew at each use.
  static Trace open(const std::filesystem::path& path, const std::string& format = "auto");

 private:
  friend struct Internals;
  struct Data;
  std::shared_ptr<const Data> data_;
  Trace() = default;
};

/// Makes a trace of references that you feed it, in program order.
class TraceFeed {
 public:
  /// The trace is kept in a nameless file in $TMPDIR.
  TraceFeed();
  /// The trace appears at `path` once it is finished.
  explicit TraceFeed(const std::filesystem::path& path);
  TraceFeed(TraceFeed&&) noexcept;
  TraceFeed& operator=(TraceFeed&&) noexcept;
  ~TraceFeed();

  /// `pc` is any number but 0 that names the instruction, and is the same in every run.
  void load(uint64_t pc, uint64_t address, uint32_t size_bytes = 8);
  void store(uint64_t pc, uint64_t address, uint32_t size_bytes = 8);
  /// The references within a block are to one object. All others are named by their address.
  void allocate(uint64_t pc, uint64_t start, uint64_t size_bytes);
  void deallocate(uint64_t start);
  /// What follows belongs to this thread. A trace starts in thread 0.
  void switch_thread(uint32_t thread);
  /// References were left out here, so no stream may run across.
  void gap();
  /// Nothing can be fed afterwards.
  Trace finish();

 private:
  struct Data;
  Data& data();
  std::unique_ptr<Data> data_;
};

enum class Engine : uint8_t { anchored, sequitur };

/// Each is the option of `refprof analyze` that has its name.
struct Options {
  Engine engine = Engine::anchored;
  uint32_t min_length = 2;
  uint32_t max_length = 20;
  double coverage = 90;
  /// 0 seeks the highest that gives `coverage`.
  uint64_t threshold = 0;
  /// `--granularity line`.
  bool by_line = false;
  uint64_t skip = 0;
  uint64_t limit = UINT64_MAX;
  bool keep_stack = false;
  /// In percent.
  double sample = 100;
  /// In bytes, and at least 16 MiB is taken; 0 stands for the default.
  uint64_t memory_limit = 0;
};

/// What is unknown is empty or 0. Outside any module, the offset is the PC itself.
struct Instruction {
  std::string module;
  uint64_t offset = 0;
  std::string function;
  std::string file;
  uint32_t line = 0;
};

/// The hot data streams that have one list of instructions.
struct Signature {
  std::vector<Instruction> instructions;
  /// The references that they cover.
  double heat = 0;
  uint64_t streams = 0;
};

class Profile {
 public:
  static Profile load(const std::filesystem::path& path);
  /// The file appears whole or not at all, and every command of refprof reads it.
  void save(const std::filesystem::path& path) const;

  uint64_t references() const;
  /// The percentage of them that hot streams cover.
  double coverage() const;
  uint64_t threshold() const;
  /// Hottest first.
  std::vector<Signature> signatures(size_t most = SIZE_MAX) const;
  /// Sentences about what its runs lack.
  std::vector<std::string> warnings() const;
  bool truncated() const;
  /// At most this much heat was lost to the memory limit.
  uint64_t lost_heat_bound() const;

 private:
  friend struct Internals;
  struct Data;
  std::shared_ptr<const Data> data_;
  Profile() = default;
};

Profile analyze(const Trace& trace, const Options& options = {});

/// The figures of `refprof compare`. Overlaps are in percent, and the rest match exactly.
struct Comparison {
  double exact_overlap = 0;
  double set_overlap = 0;
  double hybrid_overlap = 0;
  double instruction_overlap = 0;
  double static_coverage = 0;
  double dynamic_coverage = 0;
  double similarity = 0;
  double relative_entropy = 0;
};

/// How well `train` predicts `test`. Both must be of one program, engine, lengths and
/// granularity, and may be of different builds. A profile of version 1 compares only with another
/// of version 1 and of its build.
Comparison compare(const Profile& test, const Profile& train);

/// If `scaled`, each profile counts alike, however long its run.
Profile merge(const std::vector<Profile>& profiles, bool scaled = true);

/// The misses of the first level, without prefetching and with each prefetcher.
struct Simulation {
  uint64_t accesses = 0;
  uint64_t base_misses = 0;
  uint64_t stride_misses = 0;
  uint64_t temporal_misses = 0;
  uint64_t stream_misses = 0;
};

/// `cache` is written as for `refprof simulate --cache`. Streams are prefetched from the signatures
/// that all of `train` have, or without any from the trace's own.
Simulation simulate(const Trace& trace, const std::string& cache = "8k,full,64",
                    const std::vector<Profile>& train = {}, const Options& options = {});

/// A terminal, or the index of a rule.
struct Symbol {
  bool is_rule = false;
  uint32_t value = 0;
  bool operator==(const Symbol&) const = default;
};

/// The body of each rule. Rule 0 derives the whole sequence, and a rule comes before those it uses.
using Grammar = std::vector<std::vector<Symbol>>;

/// Infers a grammar from a growing sequence, in linear time.
class Sequitur {
 public:
  Sequitur();
  Sequitur(Sequitur&&) noexcept;
  Sequitur& operator=(Sequitur&&) noexcept;
  ~Sequitur();

  /// Terminals are below 2^31. Long batches are faster, and so are terminals that are numbered in
  /// the order in which they first appear.
  void append(std::span<const uint32_t> terminals);
  Grammar grammar() const;

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

}  // namespace refprof::v1

#pragma GCC visibility pop

// refprof's own code has types of these names too.
#ifndef REFPROF_INTERNAL
namespace refprof {
using namespace v1;
}
#endif
