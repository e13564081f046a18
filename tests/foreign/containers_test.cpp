// Tests reading traces through each kind of compression.
#include <unistd.h>

#include "foreign/read_back.h"
#include "input/trace/native.h"

namespace refprof {
namespace {

TEST(Containers, HoldEveryFormat) {
  const std::vector<PlainAccess> accesses = sample_accesses(3000);
  const std::string native = written_by([&](File& file) {
    TraceWriter writer(file);
    MemoryInput csv(written_in(TraceFormat::csv, accesses), "in");
    writer.finish(read_trace_file(csv, TraceFormat::csv, writer));
  });
  EXPECT_EQ(read_bytes(native).accesses, accesses);
  for (const std::string_view container : kContainers) {
    EXPECT_EQ(read_bytes(packed(container, native)).accesses, accesses);
    for (const TraceFormat format : kForeignFormats) {
      const ReadTrace trace = read_bytes(packed(container, written_in(format, accesses)), format);
      EXPECT_EQ(trace.accesses, accesses) << container << ' ' << name_of(format);
      EXPECT_FALSE(trace.end.truncated);
    }
  }
}

TEST(Containers, JoinTheirParts) {
  const std::vector<PlainAccess> accesses = sample_accesses(20);
  const std::string bytes = written_in(TraceFormat::drmemtrace, accesses);
  const std::string first = bytes.substr(0, 100);
  const std::string second = bytes.substr(100);
  for (const std::string& joined :
       {packed("gzip", first) + packed("gzip", second) + std::string(9, '\0'),
        packed("xz", first) + packed("xz", second), packed("zstd", first) + packed("zstd", second),
        packed("lz4", first) + packed("lz4", second),
        packed("zlib", first) + packed("zlib", second),
        packed("zip", {{"chunk.0000", first}, {"chunk.0001", second}}),
        packed("zip", {{"t.gz", packed("gzip", bytes)}, {"__MACOSX/._t.gz", "x"}})}) {
    const ReadTrace trace = read_bytes(joined);
    EXPECT_EQ(trace.accesses, accesses);
    EXPECT_FALSE(trace.end.truncated);
  }
  EXPECT_THAT(refusal_of(packed("zip", {{"a", bytes}, {"b", bytes}})), HasSubstr("more than one"));
}

TEST(Containers, NeverPassDamageForAWholeTrace) {
  const std::vector<PlainAccess> accesses = sample_accesses(20);
  // libarchive writes zstd without a checksum.
  for (const char* container : {"gzip", "zlib", "xz", "lz4", "zip"}) {
    const std::string bytes = packed(container, written_in(TraceFormat::csv, accesses));
    for (size_t at = 0; at < bytes.size(); ++at) {
      std::string damaged = bytes;
      damaged[at] ^= 4;
      try {
        const ReadTrace trace = read_bytes(damaged);
        EXPECT_TRUE(trace.end.truncated || trace.accesses == accesses) << container << ' ' << at;
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::StartsWith("in: "));
      }
    }
  }
}

TEST(Containers, AreNotSeenInWhatOnlyStartsLikeZlib) {
  for (const uint64_t mark : {0x0178, 0x5e78, 0x9c78, 0xda78}) {
    for (uint64_t third_byte = 0; third_byte < 256; third_byte += 3) {
      const std::vector<PlainAccess> accesses(8, {third_byte << 16 | mark, false, 0x7f0000001000});
      const std::string bytes = written_in(TraceFormat::champsim, accesses);
      EXPECT_EQ(read_bytes(bytes, TraceFormat::champsim).accesses, accesses);
    }
  }
  EXPECT_EQ(read_bytes("x86 trace\nop,addr\nR,8\n").accesses.size(), 1);
}

TEST(Containers, AreReadFromAPipe) {
  const std::vector<PlainAccess> accesses = sample_accesses(20);
  for (const std::string_view container : kContainers) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const Descriptor reading(ends[0]);
    File(Descriptor(ends[1]), "pipe")
        .write(packed(container, written_in(TraceFormat::pin, accesses)));
    EXPECT_EQ(read_path(fmt::format("/dev/fd/{}", ends[0])).accesses, accesses);
  }
}

}  // namespace
}  // namespace refprof
