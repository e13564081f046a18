// Reads Dinero's classic and extended text formats.
#include "input/foreign/formats.h"
#include "input/foreign/text_trace.h"

namespace refprof {

namespace {

/// In the order of the classic labels: read, write, fetch, miscellaneous, copy-back, invalidate.
constexpr std::string_view kDineroLetters = "rwimcv";

class DineroFormat final : public TextFormat {
 public:
  using TextFormat::TextFormat;

  bool play(std::string_view line, bool /*is_ended*/) override {
    LineWords words(line);
    char letter = letter_of(words.next());
    const bool is_classic = letter >= '0' && letter <= '5';
    if (is_classic) letter = kDineroLetters[letter - '0'];
    if (kDineroLetters.find(letter) == std::string_view::npos) return false;
    const uint64_t address = number_in(words.next(), Radix::hex, "address");
    const uint64_t size_bytes =
        is_classic ? TraceBuilder::kNoSize : number_in(words.next(), Radix::hex, "size");
    if (letter == 'i') {
      pc_ = address;
    } else if (letter != 'c' && letter != 'v') {
      trace_.access(pc_, letter == 'w' ? AccessKind::store : AccessKind::load, address, size_bytes);
    }
    return true;
  }

  std::string_view example() const override { return "Dinero's `0 4a2c040` or `r 4a2c040 8`"; }

 private:
  uint64_t pc_ = 0;
};

}  // namespace

void read_dinero(UnpackedInput& input, TraceBuilder& trace) { DineroFormat(input, trace).read(); }

}  // namespace refprof
