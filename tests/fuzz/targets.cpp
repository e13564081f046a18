// Wraps each reader so that random bytes reach its decoder, and checks what comes out.
#include "fuzz/targets.h"

#include <sys/mman.h>

#include "abi/ring_format.h"
#include "analysis/profile/event_counts.h"
#include "analysis/profile/profile_file.h"
#include "base/chunk_file.h"
#include "features/run/plan_file.h"
#include "foreign/samples.h"
#include "input/foreign/any_trace.h"
#include "input/foreign/drmemtrace.h"
#include "input/record/chunk_decoder.h"
#include "input/trace/native.h"
#include "program/objects/resolver.h"
#include "support/memory_files.h"

namespace refprof {

namespace {

/// Between the parts of an input.
constexpr std::string_view kPartMark = "<part>";

std::vector<std::string_view> parts_of(std::string_view bytes) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = bytes.find(kPartMark)) != std::string_view::npos;) {
    parts.push_back(bytes.substr(0, end));
    bytes.remove_prefix(end + kPartMark.size());
  }
  parts.push_back(bytes);
  return parts;
}

/// Each part becomes a chunk with valid checksums, so that the decoder behind them is reached.
File chunk_file_of(std::string_view bytes, const ChunkFormat& format) {
  File file(Descriptor(memfd_create("chunks", MFD_CLOEXEC)), "input");
  ChunkWriter chunks(file, format);
  const std::vector<std::string_view> parts = parts_of(bytes);
  for (const std::string_view& part : parts) chunks.write(part, &part == &parts.back());
  file.rewind();
  return file;
}

/// The reverse.
std::string payloads_of(const std::string& file, const ChunkFormat& format) {
  MemoryInput input(file, "seed");
  ChunkReader chunks(input, format);
  std::string bytes;
  while (const std::optional<std::string> payload = chunks.read()) {
    bytes += *payload;
    if (chunks.finished()) break;
    bytes += kPartMark;
  }
  return bytes;
}

/// Stops the program if a reader breaks the rules of trace/event.h.
class CheckingSink final : public EventSink {
 public:
  void on_accesses(std::span<const Access> accesses) override {
    for (const Access& access : accesses) insist(access.point < points_);
  }
  void on_event(const Event& event) override {
    points_ += static_cast<size_t>(std::holds_alternative<AccessPoint>(event));
    call_stacks_ += static_cast<size_t>(std::holds_alternative<CallStack>(event));
    const auto* block = std::get_if<Allocation>(&event);
    insist(block == nullptr || block->call_stack < call_stacks_);
  }

 private:
  static void insist(bool holds) {
    if (!holds) std::abort();
  }

  size_t points_ = 0;
  size_t call_stacks_ = 0;
};

/// A resolver whose options vary with the input.
class Resolution final : public ReferenceSink {
 public:
  explicit Resolution(size_t choices)
      : choices_(choices),
        resolver_({.keep_stack = (choices & 1) != 0,
                   .granularity = (choices & 2) != 0 ? Granularity::line : Granularity::object},
                  facts_, *this) {}

  Resolver& resolver() { return resolver_; }
  void on_references(uint32_t /*thread*/, std::span<const Reference> references) override {
    for (const Reference& reference : references) {
      facts_.objects.place_of(object_of(reference.element));
    }
  }
  bool follows_heap() const override { return (choices_ & 4) != 0; }
  bool follows_pointers() const override { return (choices_ & 8) != 0; }

 private:
  size_t choices_;
  RunFacts facts_;
  Resolver resolver_;
};

void resolve_trace(Input& input, size_t choices) {
  Resolution resolution(choices);
  read_trace_file(input, TraceFormat::automatic, resolution.resolver());
  resolution.resolver().flush();
}

/// Parts are accesses and controls in turn.
void read_live_channel(std::string_view bytes) {
  Resolution resolution(hash_bytes(bytes));
  ChunkDecoder decoder(resolution.resolver());
  const std::vector<std::string_view> parts = parts_of(bytes);
  for (size_t at = 0; at + 1 < parts.size(); at += 2) {
    std::vector<Access> accesses(parts[at].size() / sizeof(Access));
    for (size_t index = 0; index < accesses.size(); ++index) {
      accesses[index] = load<Access>(&parts[at][index * sizeof(Access)]);
    }
    // The decoder opens the modules that are named, and none may lie outside this folder.
    std::string controls(parts[at + 1]);
    std::ranges::replace(controls, '/', '_');
    if (!decoder.decode(accesses, controls)) fail("the chunk is damaged");
  }
  resolution.resolver().flush();
}

void read_drmemtrace_with_heap(std::string_view bytes) {
  MemoryInput file(std::string(bytes), "input");
  UnpackedInput input(file);
  CheckingSink sink;
  TraceBuilder trace(sink);
  DrmemtraceRun run{trace,
                    {{0, HeapFunction::allocate},
                     {1, HeapFunction::release},
                     {2, HeapFunction::allocate_array},
                     {3, HeapFunction::reallocate}}};
  DrmemtraceReader reader(input);
  for (std::optional<uint64_t> time = 0; time;) time = reader.play_until(*time, run);
  trace.finish(input.name(), "drmemtrace");
}

constexpr std::string_view kCsvSeed =
    "Title\r\nThread;op;addr;size;pc\r\n7;A;0x1000;64;0x40\r\n90000;\"M\";4104;8;68.0\r\n"
    "7;F;0x1000;;\r\n";

FuzzTarget foreign_target(TraceFormat format) {
  FuzzTarget target{std::string(name_of(format)),
                    [format](std::string_view bytes) {
                      MemoryInput input(std::string(bytes), "input");
                      CheckingSink sink;
                      read_trace_file(input, format, sink);
                    },
                    {written_in(format, sample_accesses(10))}};
  if (format == TraceFormat::csv) target.seeds.emplace_back(kCsvSeed);
  if (format == TraceFormat::pin) target.seeds.emplace_back("#\n0x40: W (nil) 8 0x1\n#eof\n");
  if (format == TraceFormat::dinero) target.seeds.emplace_back("i 40 4\nw 0x10 a note\n");
  if (format == TraceFormat::lackey) {
    target.seeds.emplace_back("--1-- SCHED[2]: acquired lock (starting new thread)\n M 10,1\n");
  }
  if (format == TraceFormat::drmemtrace) {
    target.read = read_drmemtrace_with_heap;
    target.seeds.push_back(thread_file(1, marker(2, 5) + entry(14, 5, 0x40) + entry(1, 8, 0x7000) +
                                              heap_call(3, 0x45, {8, 16}) + entry(17, 2, 0x0102) +
                                              heap_result(3, 0x100) + heap_call(1, 0x55, {0x100})));
    const std::string access = record_in(format, {0x40, false, 0x100});
    target.seeds.push_back(thread_file(1, marker(9, 0x21c0) + marker(14, 0) + access +
                                              marker(23, 0) + marker(27, 0) + access +
                                              marker(28, 0) + marker(14, 1) + access) +
                           thread_file(2, access, 501));
  }
  return target;
}

std::string frozen_sample(const std::string& name) {
  return read_file(REFPROF_SOURCE_DIR "/tests/frozen/" + name);
}

std::string small_native_trace() {
  return written_by([](File& file) {
    TraceWriter writer(file);
    MemoryInput csv(std::string(kCsvSeed), "seed");
    const TraceEnd end = read_trace_file(csv, TraceFormat::csv, writer);
    for (const Event& event : std::vector<Event>{ModuleLoad{"app", "ab", 0x1000, 0x2000, 0x1000},
                                                 StackBegin{0x9000, 0x1000}, AllocatorCall{false},
                                                 AccessPoint{0x1010, 8, AccessKind::value}}) {
      writer.on_event(event);
    }
    writer.on_accesses(std::vector<Access>{{0, 0x1100}, {2, 0x9100}, {1, 0x7f0000000000}});
    writer.on_event(StackEnd{0x9000});
    writer.on_event(ModuleUnload{0x1000});
    writer.finish(end);
  });
}

std::vector<std::string> container_seeds() {
  std::vector<std::string> seeds{small_native_trace()};
  for (const TraceFormat format : {TraceFormat::lackey, TraceFormat::pin, TraceFormat::drmemtrace,
                                   TraceFormat::champsim, TraceFormat::csv}) {
    const std::string plain = written_in(format, sample_accesses(10));
    seeds.push_back(plain);
    for (const std::string_view container : kContainers) seeds.push_back(packed(container, plain));
  }
  seeds.push_back(packed("zip", {{"chunk.0", " L 10,4\n"}, {"chunk.1", " S 10,4\n"}}));
  seeds.push_back(packed("gzip", packed("zstd", seeds.front())));
  return seeds;
}

std::string live_seed() {
  const std::vector<Access> accesses{{0, 0x1000}, {0, 0x1008}, {0, 0x9100}, {0, 0x7f0000000000}};
  std::string seed(bytes_of(std::span(accesses)));
  seed += kPartMark;
  for (const std::string& control : sample_controls()) seed += control;
  return seed;
}

}  // namespace

std::vector<std::string> sample_controls() {
  const auto control = [](ControlKind kind, uint32_t position, const std::vector<uint64_t>& words) {
    const ControlHeader header{static_cast<uint16_t>(kind), static_cast<uint16_t>(words.size()),
                               position};
    return std::string(bytes_of(header)).append(bytes_of(std::span(words)));
  };
  return {control(kControlModuleLoad, 0, {0x400, 0, 'm'}),
          control(kControlAccessPoint, 0, {0x400, 8, 1, 0}),
          control(kControlCallStack, 0, {0x410, 0, 0x420, 16}),
          control(kControlAllocation, 0, {0x1000, 64, 0}),
          control(kControlStackBegin, 1, {0x9000, 0x1000}),
          control(kControlThreadSwitch, 1, {1}),
          control(kControlAllocatorCall, 2, {0}),
          control(kControlFree, 3, {0x1000}),
          control(kControlStackEnd, 3, {0x9000}),
          control(kControlModuleUnload, 4, {0x400})};
}

std::vector<FuzzTarget> fuzz_targets() {
  const std::string plan = frozen_sample("v1.plan");
  const std::string newer = frozen_sample("v2.plan");
  std::vector<FuzzTarget> targets{
      {"containers",
       [](std::string_view bytes) {
         MemoryInput input(std::string(bytes), "input");
         resolve_trace(input, hash_bytes(bytes));
       },
       container_seeds()},
      {"native",
       [](std::string_view bytes) {
         File file = chunk_file_of(bytes, kTraceFormat);
         resolve_trace(file, hash_bytes(bytes));
       },
       {payloads_of(small_native_trace(), kTraceFormat)}},
      {"live", read_live_channel, {live_seed()}},
      {"profile",
       [](std::string_view bytes) {
         File file = chunk_file_of(bytes, kProfileFormat);
         read_profile(file);
       },
       {payloads_of(frozen_sample("v1.refprof"), kProfileFormat),
        payloads_of(frozen_sample("v2.refprof"), kProfileFormat),
        payloads_of(written_by([](File& file) {
                      write_profile(parse_event_counts("a,1\nb,2\n", "seed"), file);
                    }),
                    kProfileFormat)}},
      {"csv-profile",
       [](std::string_view bytes) { event_counts_as_csv(parse_event_counts(bytes, "input")); },
       {"event,count\nmain,12\n\"a,b\",1e3\n", "Title\r\nCount;Event\r\n1.234,5;'=x\r\n"}},
      {"plan",
       [](std::string_view bytes) { plan_as_text(plan_from_text(bytes, "input")); },
       {plan, plan.substr(0, plan.rfind("end ")) + "end unchecked\n",
        newer.substr(0, newer.rfind("end ")) + "end unchecked\n"}}};
  for (const TraceFormat format : kForeignFormats) targets.push_back(foreign_target(format));
  return targets;
}

}  // namespace refprof
