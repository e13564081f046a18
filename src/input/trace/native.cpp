// Packs events and accesses into chunks, and unpacks them on a second thread.
#include "input/trace/native.h"

#include <numeric>

#include "base/message.h"
#include "base/worker.h"

namespace refprof {

// The stored form: see base/message.h before changing any of these.
static auto fields(TraceChunk& it) {
  return std::tie(it.accesses, it.gaps, it.events, it.sample_indices, it.samples);
}
static auto fields(CodedAccesses& it) { return std::tie(it.controls, it.points, it.deltas); }
static auto fields(RunStart& it) {
  return std::tie(it.command, it.unfiltered, it.has_values, it.recorder);
}
static auto fields(AccessPoint& it) {
  return std::tie(it.pc, it.size_bytes, it.kind, it.stack_relative);
}
static auto fields(CallStack& it) { return std::tie(it.calls, it.stack_offsets); }
static auto fields(ThreadSwitch& it) { return std::tie(it.thread); }
static auto fields(Allocation& it) {
  return std::tie(it.start, it.size_bytes, it.call_stack, it.hints, it.in_pool, it.inherited,
                  it.pool, it.replaces, it.by_private_call);
}
static auto fields(Free& it) { return std::tie(it.start, it.in_pool, it.pool, it.keeps_inner); }
static auto fields(AllocatorCall& it) { return std::tie(it.inside); }
static auto fields(StackBegin& it) { return std::tie(it.start, it.size_bytes); }
static auto fields(StackEnd& it) { return std::tie(it.start); }
static auto fields(ModuleLoad& it) {
  return std::tie(it.path, it.identity, it.start, it.size_bytes, it.bias, it.file_bytes);
}
static auto fields(ModuleUnload& it) { return std::tie(it.start); }
static auto fields(Gap& it) { return std::tie(it.skipped_accesses); }
static auto fields(Sample& it) { return std::tie(it.calls, it.cpu_ns, it.accesses); }
static auto fields(TraceEnd& it) {
  return std::tie(it.truncated, it.status.code, it.status.signal, it.warnings, it.sources,
                  it.child_signal, it.has_sanitizer);
}

namespace {

constexpr size_t kChunkAccesses = 1 << 18;
constexpr size_t kChunkEvents = 1 << 14;
constexpr size_t kChunksAhead = 3;

/// The memory that a definition takes, counted in access points. Definitions stay in memory, and
/// pack so well that a small file could otherwise fill it.
uint64_t weight_of(const Event& event) {
  if (const auto* stack = std::get_if<CallStack>(&event)) {
    return 2 + (stack->calls.size() + stack->stack_offsets.size()) / 4;
  }
  if (const auto* module = std::get_if<ModuleLoad>(&event)) {
    return 2 + (module->path.size() + module->identity.size()) / 32;
  }
  return std::holds_alternative<AccessPoint>(event) ? 1 : 0;
}

void restore_samples(TraceChunk& chunk) {
  if (chunk.sample_indices.size() != chunk.samples.size()) fail("its samples lack their places");
  for (size_t at = 0; at < chunk.samples.size(); ++at) {
    if (chunk.sample_indices[at] >= chunk.events.size()) fail("a sample lies past its events");
    chunk.events[chunk.sample_indices[at]] = std::move(chunk.samples[at]);
  }
}

/// A chunk that is ready to be played.
struct DecodedChunk {
  TraceChunk stored;
  std::vector<Access> accesses;
  std::string place;
  /// Where the trace ends or is cut, only this is set.
  std::optional<TraceEnd> end;
};

class ChunkUnpacker {
 public:
  explicit ChunkUnpacker(bool keeps_values) : keeps_values_(keeps_values) {}

  /// `file_bytes` counts up to the end of this chunk.
  void unpack(std::string_view payload, uint64_t file_bytes, DecodedChunk& out) {
    TraceChunk& chunk = out.stored = decode_message<TraceChunk>(payload, 2);
    if (chunk.events.size() > kChunkEvents) fail("it has more than {} events", kChunkEvents);
    if (chunk.gaps.size() != chunk.events.size()) fail("its events do not match their positions");
    restore_samples(chunk);
    const size_t count = chunk.accesses.controls.size();
    if (count > kChunkAccesses) fail("it has more than {} accesses", kChunkAccesses);
    const uint64_t before_last = std::accumulate(chunk.gaps.begin(), chunk.gaps.end(), uint64_t{0});
    if (before_last > count) fail("an event lies past its accesses");
    chunk.gaps.push_back(static_cast<uint32_t>(count - before_last));
    for (const Event& event : chunk.events) {
      definitions_ += weight_of(event);
      if (definitions_ > (1 << 19) + 8 * file_bytes) {
        fail(
            "the trace defines more access points, call stacks and modules than the limit for its "
            "size");
      }
      const auto* point = std::get_if<AccessPoint>(&event);
      if (point != nullptr) codec_.define_point(keeps_values_ || point->kind != AccessKind::value);
    }
    codec_.decode(std::move(chunk.accesses), chunk.gaps, out.accesses);
  }

 private:
  bool keeps_values_;
  uint64_t definitions_ = 0;
  AccessCodec codec_;
};

void play_chunk(const DecodedChunk& chunk, EventSink& sink) {
  std::span<const Access> rest = chunk.accesses;
  for (size_t index = 0; index < chunk.stored.gaps.size(); ++index) {
    const uint32_t gap = chunk.stored.gaps[index];
    if (gap > 0) sink.on_accesses(rest.first(gap));
    rest = rest.subspan(gap);
    if (index < chunk.stored.events.size()) sink.on_event(chunk.stored.events[index]);
  }
}

}  // namespace

void TraceWriter::on_accesses(std::span<const Access> accesses) {
  while (!accesses.empty()) {
    const auto part = accesses.first(std::min(accesses.size(), kChunkAccesses - accesses_.size()));
    accesses_.insert(accesses_.end(), part.begin(), part.end());
    accesses = accesses.subspan(part.size());
    if (accesses_.size() == kChunkAccesses) write_chunk();
  }
}

void TraceWriter::on_event(const Event& event) {
  if (std::holds_alternative<AccessPoint>(event)) codec_.define_point();
  const size_t position = accesses_.size();
  chunk_.gaps.push_back(
      static_cast<uint32_t>(position - std::exchange(accesses_before_event_, position)));
  if (const auto* change = std::get_if<ThreadSwitch>(&event)) thread_ = *change;
  if (const auto* sample = std::get_if<Sample>(&event)) {
    chunk_.sample_indices.push_back(static_cast<uint32_t>(chunk_.events.size()));
    chunk_.samples.push_back(*sample);
    chunk_.events.emplace_back(thread_);
  } else {
    chunk_.events.push_back(event);
  }
  if (chunk_.events.size() == kChunkEvents) write_chunk();
}

void TraceWriter::write_chunk() {
  chunk_.accesses = codec_.encode(accesses_);
  chunks_.write(encode_message(chunk_), false);
  chunk_ = {};
  accesses_.clear();
  accesses_before_event_ = 0;
}

void TraceWriter::finish(const TraceEnd& end) {
  write_chunk();
  chunks_.write(encode_message(end), true);
}

TraceEnd read_native_trace(Input& input, EventSink& sink) {
  ChunkReader chunks(input, kTraceFormat);
  ChunkUnpacker unpacker(sink.needs_values());
  bool has_ended = false;
  const auto read_next = [&](DecodedChunk& chunk, bool decodes) {
    if (has_ended) return;
    const std::optional<std::string> payload = chunks.read();
    chunk.place = input.name() + ": " + chunks.place();
    has_ended = !payload || chunks.finished();
    with_place([&] { return chunk.place; },
               [&] {
                 if (!payload) {
                   chunk.end = {
                       .truncated = true,
                       .warnings = {chunk.place +
                                    ": the trace is cut short; the chunks before it were read"}};
                 } else if (has_ended) {
                   chunk.end = decode_message<TraceEnd>(*payload);
                 } else if (decodes) {
                   unpacker.unpack(*payload, chunks.bytes_read(), chunk);
                 }
               });
  };
  // Chunks are read and unpacked on another core while earlier ones are played.
  Worker<DecodedChunk> worker;
  const auto read_ahead = [&](DecodedChunk chunk) {
    // A satisfied sink skips the decoding but not the file, so that it learns how the run ended.
    worker.post([&read_next, chunk = std::move(chunk), decodes = !sink.satisfied()]() mutable {
      chunk.stored = {};
      read_next(chunk, decodes);
      return std::move(chunk);
    });
  };
  while (worker.pending() < kChunksAhead) read_ahead({});
  for (;;) {
    DecodedChunk chunk = worker.take();
    if (chunk.end) return *chunk.end;
    with_place([&] { return chunk.place; }, [&] { play_chunk(chunk, sink); });
    read_ahead(std::move(chunk));
  }
}

TraceEnd read_trace_end(Input& input) {
  class Uninterested final : public EventSink {
    void on_accesses(std::span<const Access> /*accesses*/) override {}
    void on_event(const Event& /*event*/) override {}
    bool satisfied() const override { return true; }
  } sink;
  return read_native_trace(input, sink);
}

}  // namespace refprof
