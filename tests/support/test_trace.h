// Builds small traces for tests.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "analysis/profile/profile.h"
#include "base/file.h"
#include "input/trace/source.h"

namespace refprof {

/// A small trace in memory. Write it call by call, and points and call stacks define themselves:
///
///     TestTrace trace = TestTrace::of_program();
///     trace.allocate(kHeap, 16).store(kCode + 4, kHeap).free(kHeap);
///
/// It is also a sink, so a trace that was read back can be compared with the one written.
class TestTrace final : public EventSink {
 public:
  /// Where `of_program` puts things. Nothing is at kHeap until it is allocated.
  static constexpr uint64_t kProgram = 0x400000;
  static constexpr uint64_t kCode = kProgram + 0x1000;
  static constexpr uint64_t kGlobals = kProgram + 0x80000;
  static constexpr uint64_t kHeap = 0x4a00000;
  static constexpr uint64_t kStack = 0x1ffef00000;
  /// Of each module and stack.
  static constexpr uint64_t kAreaBytes = 0x100000;

  /// The start of an unfiltered run: one module and one stack.
  static TestTrace of_program(const std::string& name = "app");

  /// The name is its identity too. It has no file, so its code has no function names.
  TestTrace& module(const std::string& name, uint64_t start);
  TestTrace& thread(uint32_t number) { return add(ThreadSwitch{number}); }
  TestTrace& allocate(uint64_t start, uint64_t size_bytes, uint64_t call = kCode);
  TestTrace& free(uint64_t start) { return add(Free{start}); }
  TestTrace& load(uint64_t pc, uint64_t address, uint32_t size_bytes = 8) {
    return access({pc, size_bytes, AccessKind::load}, address);
  }
  TestTrace& store(uint64_t pc, uint64_t address, uint32_t size_bytes = 8) {
    return access({pc, size_bytes, AccessKind::store}, address);
  }
  TestTrace& access(const AccessPoint& point, uint64_t address);
  /// Allocates nodes of 32 bytes from kHeap on, then loads both fields of each in every walk.
  TestTrace& walk_list(int nodes, int walks, uint64_t pc = kCode + 0x10);
  TestTrace& add(const Event& event);

  void play(EventSink& sink) const;
  /// It plays a copy of the trace as it is now.
  std::shared_ptr<Source> source() const;
  /// As a native trace.
  std::string bytes(const TraceEnd& end = {}) const;
  void save(const std::string& path) const { write_file(path, bytes()); }
  /// What `analyze` makes of it, without the warnings that its modules have no files.
  Profile profile(const AnalysisOptions& options = {}) const;

  void on_accesses(std::span<const Access> accesses) override;
  void on_event(const Event& event) override { add(event); }

  /// An access is its point and its address.
  using Step = std::variant<std::pair<uint32_t, uint64_t>, Event>;
  const std::vector<Step>& steps() const { return steps_; }

 private:
  std::vector<Step> steps_;
  std::map<std::tuple<uint64_t, uint32_t, AccessKind, bool>, uint32_t> points_;
  std::map<uint64_t, uint32_t> call_stacks_;
  uint32_t point_count_ = 0;
  uint32_t call_stack_count_ = 0;
};

}  // namespace refprof
