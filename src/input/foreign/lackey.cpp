// Reads the log of Valgrind's Lackey, with or without Valgrind's own lines.
#include <optional>

#include "input/foreign/formats.h"
#include "input/foreign/text_trace.h"

namespace refprof {

namespace {

bool is_lackey_operation(char letter) {
  return letter == 'i' || letter == 'l' || letter == 's' || letter == 'm';
}

/// How Valgrind starts its own lines: `==123==`, or `==00:00:00:01.250 123==` with a time stamp.
/// It has `--` for `==` in its debugging messages, and `**` in those that the program sends it.
struct ValgrindPrefix {
  std::string_view mark;
  std::string_view process;
};

/// `first` is the line's first word. If it starts a prefix, `words` are left after that.
std::optional<ValgrindPrefix> read_valgrind_prefix(std::string_view first, LineWords& words) {
  const std::string_view mark = first.substr(0, 2);
  if (mark != "==" && mark != "--" && mark != "**") return std::nullopt;
  LineWords rest = words;
  const std::string_view last = has_text(first, ":") ? rest.next() : first.substr(2);
  if (last.size() <= mark.size() || !last.ends_with(mark)) return std::nullopt;
  const std::string_view process = last.substr(0, last.size() - mark.size());
  if (!std::ranges::all_of(process, absl::ascii_isdigit)) return std::nullopt;
  words = rest;
  return ValgrindPrefix{mark, process};
}

bool is_lackey_banner(std::string_view line) {
  LineWords words(line);
  const std::string_view first = words.next();
  return read_valgrind_prefix(first, words) && spells(words.next(), "lackey");
}

class LackeyFormat final : public TextFormat {
 public:
  using TextFormat::TextFormat;

  bool play(std::string_view line, bool is_ended) override {
    LineWords words(line);
    const std::string_view first = words.next();
    if (const auto prefix = read_valgrind_prefix(first, words)) {
      read_message(line, *prefix, words);
      return true;
    }
    if (first.empty() || first == "SB") return !first.empty();
    // In Valgrind's own log, a record is never the last line, and the program may print too.
    if (has_banner_ && !is_ended) return true;
    const char operation = letter_of(first);
    const std::string_view address = words.next();
    const std::string_view size = words.next();
    const bool has_size = !size.empty() && absl::ascii_isdigit(size[0]);
    if (has_banner_ && !(is_lackey_operation(operation) && has_size)) {
      ++other_lines_;
      return true;
    }
    if (!is_lackey_operation(operation)) return false;
    const uint64_t start = number_in(address, Radix::hex, "address");
    play_record(operation, start, number_in(size, Radix::decimal, "size"));
    return true;
  }

  std::string_view example() const override { return "Lackey's ` L 04a2c040,8`"; }
  std::string_view missing_end() const override {
    return (has_banner_ || !has_record_) && !is_closed_ ? "Valgrind's closing lines" : "";
  }

  void add_warnings() const override {
    if (other_lines_ > 0) {
      warn(fmt::format(
          "skipped the lines that are not Lackey's ({}); Valgrind's --log-file keeps the "
          "program's output out of the trace",
          other_lines_));
    }
    if (mixes_processes_)
      warn("it mixes several processes; give Valgrind a --log-file with %p in it");
  }

 private:
  void play_record(char operation, uint64_t address, uint64_t size_bytes) {
    has_record_ = true;
    is_closed_ = false;
    if (operation == 'i') pc_ = address;
    if (operation == 'l' || operation == 'm') {
      trace_.access(pc_, AccessKind::load, address, size_bytes);
    }
    if (operation == 's' || operation == 'm') {
      trace_.access(pc_, AccessKind::store, address, size_bytes);
    }
  }

  void read_message(std::string_view line, const ValgrindPrefix& prefix, LineWords& words) {
    has_banner_ = has_banner_ || is_lackey_banner(line);
    if (prefix.mark == "==") {
      is_closed_ = has_record_;
      if (process_.empty()) process_ = prefix.process;
      mixes_processes_ |= process_ != prefix.process;
    }
    const std::string_view subject = words.next();
    uint64_t slot = 0;
    if (!subject.starts_with("SCHED[") || words.next() != "acquired" ||
        !try_number(subject.substr(6, subject.size() - 8), Radix::decimal, slot)) {
      return;
    }
    // Valgrind gives the slot of a thread that has ended to the next one.
    const auto [known, added] = thread_in_slot_.try_emplace(slot);
    if (added || has_text(line, "starting new thread")) known->second = trace_.new_thread();
    trace_.switch_thread(known->second);
  }

  uint64_t pc_ = 0;
  absl::flat_hash_map<uint64_t, uint32_t> thread_in_slot_;
  std::string process_;
  uint64_t other_lines_ = 0;
  bool has_banner_ = false;
  bool has_record_ = false;
  bool is_closed_ = false;
  bool mixes_processes_ = false;
};

}  // namespace

void read_lackey(UnpackedInput& input, TraceBuilder& trace) { LackeyFormat(input, trace).read(); }

bool is_lackey_line(std::string_view line) {
  LineWords words(line);
  const char operation = letter_of(words.next());
  uint64_t number = 0;
  // Dinero also has `i` and `m`, but only spaces between its words.
  const bool is_distinct = operation == 'l' || operation == 's' || has_text(line, ",");
  return is_lackey_banner(line) ||
         (is_lackey_operation(operation) && is_distinct &&
          try_number(words.next(), Radix::hex, number) &&
          try_number(words.next(), Radix::decimal, number) && words.next().empty());
}

}  // namespace refprof
