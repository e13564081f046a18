// Keeps the steps of a test's trace, and plays them into a sink.
#include "support/test_trace.h"

#include "analysis/costs/costed_profile.h"
#include "input/foreign/any_trace.h"
#include "input/trace/native.h"
#include "support/memory_files.h"

namespace refprof {

TestTrace TestTrace::of_program(const std::string& name) {
  TestTrace trace;
  trace.add(RunStart{{name}, true}).module(name, kProgram).add(StackBegin{kStack, kAreaBytes});
  return trace;
}

TestTrace& TestTrace::module(const std::string& name, uint64_t start) {
  return add(ModuleLoad{"/nonexistent/" + name, name, start, kAreaBytes, start});
}

TestTrace& TestTrace::allocate(uint64_t start, uint64_t size_bytes, uint64_t call) {
  const auto [stack, is_new] = call_stacks_.try_emplace(call, call_stack_count_);
  if (is_new) add(CallStack{{call}});
  return add(Allocation{start, size_bytes, stack->second});
}

TestTrace& TestTrace::access(const AccessPoint& point, uint64_t address) {
  const auto [known, is_new] = points_.try_emplace(
      {point.pc, point.size_bytes, point.kind, point.stack_relative}, point_count_);
  if (is_new) add(point);
  steps_.emplace_back(std::pair(known->second, address));
  return *this;
}

TestTrace& TestTrace::walk_list(int nodes, int walks, uint64_t pc) {
  constexpr uint64_t kNodeBytes = 32;
  const uint64_t end = kHeap + nodes * kNodeBytes;
  for (uint64_t node = kHeap; node < end; node += kNodeBytes) allocate(node, kNodeBytes);
  for (int walk = 0; walk < walks; ++walk) {
    for (uint64_t node = kHeap; node < end; node += kNodeBytes) {
      load(pc, node + 8).load(pc + 4, node);
    }
  }
  return *this;
}

TestTrace& TestTrace::add(const Event& event) {
  point_count_ += std::holds_alternative<AccessPoint>(event) ? 1 : 0;
  call_stack_count_ += std::holds_alternative<CallStack>(event) ? 1 : 0;
  if (std::holds_alternative<ModuleLoad>(event) || std::holds_alternative<ModuleUnload>(event)) {
    // The same address may now be other code.
    points_.clear();
    call_stacks_.clear();
  }
  steps_.emplace_back(event);
  return *this;
}

void TestTrace::on_accesses(std::span<const Access> accesses) {
  for (const Access access : accesses) {
    steps_.emplace_back(std::pair(uint32_t{access.point}, uint64_t{access.address}));
  }
}

void TestTrace::play(EventSink& sink) const {
  std::vector<Access> batch;
  const auto flush = [&] {
    if (!batch.empty()) sink.on_accesses(batch);
    batch.clear();
  };
  for (const Step& step : steps_) {
    if (const auto* event = std::get_if<Event>(&step)) {
      flush();
      sink.on_event(*event);
    } else {
      batch.push_back({std::get<0>(step).first, std::get<0>(step).second});
    }
  }
  flush();
}

std::string TestTrace::bytes(const TraceEnd& end) const {
  return written_by([&](File& file) {
    TraceWriter writer(file);
    play(writer);
    writer.finish(end);
  });
}

std::shared_ptr<Source> TestTrace::source() const {
  struct InMemory final : Source {
    explicit InMemory(TestTrace played) : trace(std::move(played)) {}
    std::string name() const override { return "a test trace"; }
    bool is_live() const override { return false; }
    bool can_repeat() const override { return true; }
    TraceEnd play(const TraceDetail& /*detail*/, EventSink& sink) override {
      trace.play(sink);
      return {};
    }
    TestTrace trace;
  };
  return std::make_shared<InMemory>(*this);
}

Profile TestTrace::profile(const AnalysisOptions& options) const {
  // Not `save`, whose wait for the disk would slow down the property tests.
  File file = File::scratch();
  file.write(bytes());
  Progress unseen;
  Recording recording(stored_trace("/proc/self/fd/" + std::to_string(file.descriptor())),
                      {options.references}, unseen);
  Profile profile = costed_profile_of(recording, options);
  std::erase_if(profile.runs.front().warnings,
                [](const std::string& warning) { return warning.starts_with("/nonexistent/"); });
  return profile;
}

}  // namespace refprof
