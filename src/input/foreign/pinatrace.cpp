// Reads the output of Pin's pinatrace tool.
#include "input/foreign/formats.h"
#include "input/foreign/text_trace.h"

namespace refprof {

namespace {

struct PinatraceLine {
  explicit PinatraceLine(std::string_view line) {
    LineWords words(line);
    pc = words.next();
    operation = letter_of(words.next());
    address = words.next();
    size = words.next();
  }

  bool is_record() const { return pc.ends_with(':') && (operation == 'r' || operation == 'w'); }
  std::string_view pc_digits() const { return pc.substr(0, pc.size() - 1); }

  std::string_view pc;
  char operation;
  std::string_view address;
  std::string_view size;
};

class PinatraceFormat final : public TextFormat {
 public:
  using TextFormat::TextFormat;

  bool play(std::string_view line, bool is_ended) override {
    const PinatraceLine record(line);
    if (!record.is_record()) {
      const bool is_end_mark = spells(record.pc, "#eof");
      has_end_mark_ |= is_end_mark;
      return is_end_mark;
    }
    has_end_mark_ = false;
    if (!is_ended) return true;
    const uint64_t pc = number_in(record.pc_digits(), Radix::hex, "PC");
    const uint64_t address =
        record.address == "(nil)" ? 0 : number_in(record.address, Radix::hex, "address");
    trace_.access(pc, record.operation == 'r' ? AccessKind::load : AccessKind::store, address,
                  record.size.empty() ? TraceBuilder::kNoSize
                                      : number_in(record.size, Radix::decimal, "size"));
    return true;
  }

  std::string_view example() const override { return "pinatrace's `0x401126: R 0x4a2c040`"; }
  std::string_view missing_end() const override { return has_end_mark_ ? "" : "the line `#eof`"; }

 private:
  bool has_end_mark_ = false;
};

}  // namespace

void read_pinatrace(UnpackedInput& input, TraceBuilder& trace) {
  PinatraceFormat(input, trace).read();
}

bool is_pinatrace_line(std::string_view line) {
  const PinatraceLine record(line);
  uint64_t pc = 0;
  return record.is_record() && try_number(record.pc_digits(), Radix::hex, pc);
}

}  // namespace refprof
