// Wraps each reader so that random bytes reach its decoder, and checks what comes out.
#include "fuzz/targets.h"

#include <sys/mman.h>

#include <fstream>

#include "analysis/profile/event_counts.h"
#include "analysis/profile/profile_file.h"
#include "base/chunk_file.h"
#include "features/run/plan_file.h"
#include "features/study/manifest.h"
#include "foreign/samples.h"
#include "fuzz/resolution.h"
#include "input/foreign/any_trace.h"
#include "input/foreign/drmemtrace.h"
#include "input/trace/native.h"
#include "support/memory_files.h"
#include "support/temporary_folder.h"

namespace refprof {

namespace {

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

void resolve_trace(Input& input, size_t choices) {
  Resolution resolution(choices);
  read_trace_file(input, TraceFormat::automatic, resolution.resolver());
  resolution.resolver().flush();
}

/// For readers that take a path. The file is rewritten by each call.
std::filesystem::path scratch_file(std::string_view name, std::string_view bytes) {
  static const TemporaryFolder folder;
  std::ofstream(folder / name, std::ios::binary) << bytes;
  return folder / name;
}

constexpr std::string_view kFunctionListSeed =
    "0,1,0x10,libc.so.6!malloc\n1,1,0x20,noret,libc.so.6!_ZdlPvm\n"
    "2,2,0x30,libc.so.6!calloc@GLIBC_2.2.5\n3,2,0x40,libc.so.6!realloc\n";

/// A second part, if there is one, is the trace's funclist.log.
void read_drmemtrace_with_heap(std::string_view bytes) {
  const std::vector<std::string_view> parts = parts_of(bytes);
  MemoryInput file(std::string(parts[0]), "input");
  UnpackedInput input(file);
  CheckingSink sink;
  TraceBuilder trace(sink);
  DrmemtraceRun run{trace,
                    parts.size() > 1
                        ? find_heap_functions(scratch_file("funclist.log", parts[1]).parent_path())
                        : HeapFunctions{{0, HeapFunction::allocate},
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

constexpr std::string_view kManifestSeed = R"(
engines = ["anchored", "sequitur"]
lengths = [5, 20]
focus_length = 20
coverage = 90
simulate = false
cache = "32k,8,64"
memory_limit = "1G"
[[program]]
name = "shell"
inputs = ["a", 2, {name = "c", skip = "1.5M"}]
command = ["sh", "-c", "echo {input}"]
environment = { LANG = "C" }
)";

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
    target.seeds.push_back(target.seeds.back() + std::string(kPartMark).append(kFunctionListSeed));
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

}  // namespace

std::vector<std::string_view> parts_of(std::string_view bytes) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = bytes.find(kPartMark)) != std::string_view::npos;) {
    parts.push_back(bytes.substr(0, end));
    bytes.remove_prefix(end + kPartMark.size());
  }
  parts.push_back(bytes);
  return parts;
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
      {"trace",
       [](std::string_view bytes) {
         File file = chunk_file_of(bytes, kTraceFormat);
         resolve_trace(file, hash_bytes(bytes));
       },
       {payloads_of(small_native_trace(), kTraceFormat)}},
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
        newer.substr(0, newer.rfind("end ")) + "end unchecked\n"}},
      {"manifest",
       [](std::string_view bytes) { read_manifest(scratch_file("study.toml", bytes)); },
       {std::string(kManifestSeed)}}};
  for (const TraceFormat format : kForeignFormats) targets.push_back(foreign_target(format));
  std::ranges::move(recorder_targets(), std::back_inserter(targets));
  return targets;
}

}  // namespace refprof
