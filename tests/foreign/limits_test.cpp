// Tests that endless or huge input is refused.
#include <zlib.h>

#include "base/chunk_file.h"
#include "foreign/read_back.h"
#include "input/trace/native.h"

namespace refprof {
namespace {

/// `start`, then `part` for ever.
class EndlessInput final : public Input {
 public:
  EndlessInput(std::string start, std::string part)
      : unread_(std::move(start)), part_(std::move(part)) {}

  std::string read(size_t size) override {
    while (unread_.size() < size) unread_ += part_;
    std::string bytes = unread_.substr(0, size);
    unread_.erase(0, size);
    return bytes;
  }
  const std::string& name() const override { return name_; }

 private:
  std::string unread_;
  std::string part_;
  std::string name_ = "endless";
};

auto reading_endless(const std::string& start, const std::string& part, TraceFormat format) {
  return [=] {
    EndlessInput input(start, part);
    ReadTrace trace;
    read_trace_file(input, format, trace);
  };
}

TEST(Limits, RefuseEndlessInput) {
  const std::string letters(1000, 'x');
  for (const TraceFormat format : {TraceFormat::lackey, TraceFormat::pin, TraceFormat::dinero}) {
    EXPECT_THAT(reading_endless("", letters, format), FailsWith("endless: line 1", "1 MiB"));
    EXPECT_THAT(reading_endless("", "some words\n", format), FailsWith("line 51"));
  }
  EXPECT_THAT(reading_endless("op,addr\nR,\"", letters + '\n', TraceFormat::csv),
              FailsWith("quote", "1 MiB"));
  for (const std::string_view container : {"gzip", "xz", "zstd"}) {
    EXPECT_THAT(reading_endless("", packed(container, std::string(1 << 20, 'x')), TraceFormat::csv),
                FailsWith("1 MiB"));
  }
  EXPECT_THAT(reading_endless("", std::string(64, '\0'), TraceFormat::champsim),
              FailsWith("no ChampSim record"));
}

TEST(Limits, RefuseDeepNestingAndLargeWindows) {
  const std::string twice = packed("xz", packed("gzip", " L 10,4\n"));
  EXPECT_EQ(read_bytes(twice).accesses.size(), 1);
  EXPECT_THAT(refusal_of(packed("zip", twice)), HasSubstr("more than 2 times"));

  // The header of a frame with a window of 1 GiB.
  EXPECT_THAT(refusal_of(std::string("\x28\xb5\x2f\xfd\0\xa0\1\0\0", 9)), HasSubstr("128 MiB"));
  // The first block's header names its dictionary, and ends in a checksum.
  std::string xz = packed("xz", " L 10,4\n");
  xz[16] = 36;
  const auto sum = static_cast<uint32_t>(crc32(0, reinterpret_cast<const Bytef*>(&xz[12]), 8));
  EXPECT_THAT(refusal_of(xz.replace(20, 4, bytes_of(sum))), HasSubstr("128 MiB"));
}

TEST(Limits, RefuseAHugeAccess) {
  EXPECT_THAT(refusal_of(" L 10,4294967300\n"), ContainsRegex("line 1: .*limit is 65536"));
}

TEST(Limits, KeepASmallNativeFileFromFillingMemory) {
  // Field 3 is the events, and an empty RunStart takes four bytes.
  std::string events("\x1a\2\x0a\0", 4);
  while (events.size() < 8 << 20) events += events;
  EXPECT_THAT(refusal_of(written_by(
                  [&](File& file) { ChunkWriter(file, kTraceFormat).write(events, false); })),
              HasSubstr("limit on their memory"));

  MemoryInput profile(written_by([&](File& file) {
                        ChunkWriter chunks(file, kProfileFormat);
                        for (int at = 0; at < 9; ++at) chunks.write(std::string(1 << 20, 0), false);
                      }),
                      "in");
  ChunkReader chunks(profile, kProfileFormat);
  const auto read_all = [&] {
    while (chunks.read()) continue;
  };
  EXPECT_THAT(read_all, FailsWith("200 times its size"));
}

TEST(Limits, RefuseMoreDefinitionsThanAFileOfThatSizeHas) {
  const auto refusal_of_many = [](const Event& definition, int count) {
    return refusal_of(written_by([&](File& file) {
      TraceWriter writer(file);
      for (int at = 0; at < count; ++at) writer.on_event(definition);
      writer.finish({});
    }));
  };
  EXPECT_THAT(refusal_of_many(AccessPoint{}, 600'000), HasSubstr("limit for its size"));
  EXPECT_THAT(refusal_of_many(CallStack{std::vector<uint64_t>(64)}, 40'000),
              HasSubstr("limit for its size"));
}

}  // namespace
}  // namespace refprof
