// The public Trace, and TraceFeed, which writes a trace from the caller's own events.
#include <unistd.h>

#include "api/internals.h"
#include "base/error.h"
#include "input/foreign/any_trace.h"
#include "input/foreign/trace_builder.h"
#include "input/trace/native.h"

namespace refprof::v1 {

Trace Trace::open(const std::filesystem::path& path, const std::string& format) {
  const std::vector<TraceFormat> formats = all_trace_formats();
  const auto named =
      std::ranges::find(formats, format, [](TraceFormat it) { return refprof::name_of(it); });
  if (named == formats.end()) fail("{}: there is no trace format '{}'", path.string(), format);
  if (access(path.c_str(), R_OK) != 0) fail_with_errno("{}: cannot open", path.string());
  return Internals::trace(stored_trace(absolute(path), *named));
}

struct TraceFeed::Data {
  Data() : scratch(File::scratch()), writer(*scratch) {}
  explicit Data(const std::filesystem::path& target)
      : path(absolute(target)),
        output(std::in_place, target, Readers::owner),
        writer(output->file()) {}

  std::filesystem::path path;
  std::optional<AtomicFile> output;
  std::optional<File> scratch;
  TraceWriter writer;
  TraceBuilder builder{writer};
};

TraceFeed::TraceFeed() : data_(std::make_unique<Data>()) {}
TraceFeed::TraceFeed(const std::filesystem::path& path) : data_(std::make_unique<Data>(path)) {}
TraceFeed::TraceFeed(TraceFeed&&) noexcept = default;
TraceFeed& TraceFeed::operator=(TraceFeed&&) noexcept = default;
TraceFeed::~TraceFeed() = default;

TraceFeed::Data& TraceFeed::data() {
  if (!data_) fail("this TraceFeed is finished, or was moved from");
  return *data_;
}

void TraceFeed::load(uint64_t pc, uint64_t address, uint32_t size_bytes) {
  data().builder.access(pc, AccessKind::load, address, size_bytes);
}

void TraceFeed::store(uint64_t pc, uint64_t address, uint32_t size_bytes) {
  data().builder.access(pc, AccessKind::store, address, size_bytes);
}

void TraceFeed::allocate(uint64_t pc, uint64_t start, uint64_t size_bytes) {
  data().builder.allocate(start, size_bytes, pc);
}

void TraceFeed::deallocate(uint64_t start) { data().builder.add(Free{start}); }
void TraceFeed::switch_thread(uint32_t thread) { data().builder.switch_thread(thread); }
void TraceFeed::gap() { data().builder.add(Gap()); }

Trace TraceFeed::finish() {
  // The builder's warnings on what the trace lacks are dropped, as the caller knows what it fed.
  data().builder.finish("", "");
  const std::unique_ptr<Data> done = std::move(data_);
  done->writer.finish({});
  if (done->output) {
    done->output->commit();
    return Internals::trace(stored_trace(done->path));
  }
  // Each pass opens the file anew through /proc, and so has its own position in it.
  const std::string path = fmt::format("/proc/self/fd/{}", done->scratch->descriptor());
  return Internals::trace(stored_trace(path), std::move(done->scratch));
}

}  // namespace refprof::v1
