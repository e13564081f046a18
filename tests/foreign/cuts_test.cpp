// Tests that a trace which is cut short is reported as such.
#include "foreign/read_back.h"

namespace refprof {
namespace {

/// Returns the sizes at which a cut gave neither an error nor a truncated trace.
std::vector<size_t> unreported_cuts(const std::string& bytes, TraceFormat format,
                                    const std::vector<PlainAccess>& whole) {
  std::vector<size_t> unreported;
  for (size_t size = 0; size < bytes.size(); ++size) {
    SCOPED_TRACE(size);
    try {
      ReadTrace trace = read_bytes(bytes.substr(0, size), format);
      if (trace.end.truncated) {
        EXPECT_THAT(trace.warnings(), ContainsRegex("in: (line|byte) [0-9]+: .*cut short"));
      } else {
        unreported.push_back(size);
        // Without an end mark, a number that was cut is like a last line without an ending.
        const bool may_end_in_number = format == TraceFormat::dinero && bytes[size] != '\n';
        if (may_end_in_number && !trace.accesses.empty()) trace.accesses.pop_back();
      }
      EXPECT_EQ(std::ranges::mismatch(trace.accesses, whole).in1, trace.accesses.end());
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("in: "));
    }
  }
  return unreported;
}

TEST(Cuts, OfAPlainFileAreReportedWhereTheFormatShowsThem) {
  const std::vector<PlainAccess> accesses = sample_accesses(6);
  for (const TraceFormat format : kForeignFormats) {
    const std::string bytes = written_in(format, accesses);
    const auto is_invisible = [&](size_t size) {
      switch (format) {
        case TraceFormat::lackey:
          return size >= bytes.rfind("==7==") + 5;
        case TraceFormat::pin:
          return size == bytes.size() - 1;
        case TraceFormat::champsim:
          return size % 64 == 0;
        case TraceFormat::champsim_cloudsuite:
          return size % 96 == 0;
        case TraceFormat::csv:
          return size <= bytes.find('\n') || bytes[size] == '\n' || bytes[size - 1] == '\n';
        default:
          return format == TraceFormat::dinero;
      }
    };
    SCOPED_TRACE(name_of(format));
    EXPECT_THAT(unreported_cuts(bytes, format, accesses),
                testing::Each(testing::Truly(is_invisible)));
  }
}

TEST(Cuts, OfAContainerAreAlwaysReported) {
  const std::vector<PlainAccess> accesses = sample_accesses(6);
  for (const std::string_view container : kContainers) {
    for (const TraceFormat format : kForeignFormats) {
      SCOPED_TRACE(fmt::format("{} in {}", name_of(format), container));
      EXPECT_THAT(
          unreported_cuts(packed(container, written_in(format, accesses)), format, accesses),
          testing::IsEmpty());
    }
  }
}

TEST(Cuts, LeaveWhatWasUnpackedBeforeThem) {
  const std::vector<PlainAccess> accesses = sample_accesses(20000);
  for (const std::string_view container : kContainers) {
    const std::string bytes = packed(container, written_in(TraceFormat::csv, accesses));
    const ReadTrace trace = read_bytes(bytes.substr(0, bytes.size() * 3 / 4));
    EXPECT_TRUE(trace.end.truncated) << container;
    EXPECT_GT(trace.accesses.size(), accesses.size() / 3) << container;
    EXPECT_EQ(std::ranges::mismatch(trace.accesses, accesses).in1, trace.accesses.end());
  }
}

}  // namespace
}  // namespace refprof
