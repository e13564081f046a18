// Guesses the separator, header and number format, so that CSV is read as spreadsheets save it.
#include "analysis/profile/event_counts.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <cmath>
#include <optional>

#include "base/csv.h"
#include "base/error.h"
#include "base/ids.h"

namespace refprof {

namespace {

constexpr std::string_view kSeparators = ",;\t|";
constexpr size_t kMaxHeaderLine = 50;

struct CsvLayout {
  char separator = ',';
  /// The rows after this line are data.
  size_t header_line = 0;
  size_t event_column = 0;
  size_t count_column = 1;
  size_t columns = 2;
};

bool has_digit(const std::string& text) { return std::ranges::any_of(text, absl::ascii_isdigit); }

std::optional<CsvLayout> find_header(std::string_view text, char separator) {
  std::optional<CsvLayout> layout;
  read_csv(text, separator, [&](const CsvRow& row) {
    const auto column = [&](const char* title) -> size_t {
      return std::ranges::find_if(
                 row.cells, [&](const auto& cell) { return absl::EqualsIgnoreCase(cell, title); }) -
             row.cells.begin();
    };
    if (std::max(column("event"), column("count")) < row.cells.size()) {
      layout = {separator, row.line, column("event"), column("count"), row.cells.size()};
    }
    return !layout && row.line < kMaxHeaderLine;
  });
  return layout;
}

/// Without the usual header, the data starts at the first row of two cells with a number.
std::optional<CsvLayout> find_first_count(std::string_view text, char separator) {
  std::optional<CsvLayout> layout;
  size_t line_before = 0;
  read_csv(text, separator, [&](const CsvRow& row) {
    if (row.cells.size() == 2 && has_digit(row.cells[1])) layout = {separator, line_before};
    line_before = row.line;
    return !layout && row.line < kMaxHeaderLine;
  });
  return layout;
}

CsvLayout find_layout(std::string_view text, const std::string& name) {
  for (const char separator : kSeparators) {
    if (const auto layout = find_header(text, separator)) return *layout;
  }
  // A comma comes last, as it may be a decimal mark where another separator is used.
  for (const char separator : std::string(kSeparators.rbegin(), kSeparators.rend())) {
    if (const auto layout = find_first_count(text, separator)) return *layout;
  }
  fail("{}: line 1: this is neither a refprof profile nor CSV with the columns event and count",
       name);
}

/// Whether `mark` separates thousands in `whole`, as the comma does in 1,234,567.
bool is_grouped(const std::string& whole, char mark) {
  const std::vector<std::string> groups = absl::StrSplit(whole, mark);
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(), [](const std::string& group) {
           return group.size() == 3 && std::ranges::all_of(group, absl::ascii_isdigit);
         });
}

double parse_event_count(const std::string& cell, char separator) {
  std::string digits = absl::StrReplaceAll(cell, {{"\u00a0", " "}, {"\u202f", " "}, {"'", " "}});
  const size_t last_mark = digits.find_last_of(".,");
  if (last_mark != std::string::npos && last_mark == digits.find_first_of("., ") &&
      is_grouped(digits, digits[last_mark]) && (digits[last_mark] == ',' || separator == ';')) {
    fail("the count '{}' is ambiguous: write it without a thousands mark, or with more decimals",
         cell);
  }
  for (const char mark : {',', '.', ' '}) {
    const bool is_decimal_point = mark == '.' && last_mark == digits.find_first_of("., ");
    const size_t decimals = digits.find_first_of(mark == ',' ? "." : mark == '.' ? "," : ".,");
    if (!is_decimal_point && is_grouped(digits.substr(0, decimals), mark)) {
      std::erase(digits, mark);
      break;
    }
  }
  std::ranges::replace(digits, ',', '.');
  double count = 0;
  if (!absl::SimpleAtod(digits, &count) || !(count >= 0 && count < 1e18)) {
    fail("the count '{}' is not a number from 0 to 1e18", cell);
  }
  return count;
}

class EventCounter {
 public:
  explicit EventCounter(const CsvLayout& layout) : layout_(layout) {}

  void add(const CsvRow& row) {
    if (row.line <= layout_.header_line) return;
    if (row.cells.size() == 1 && row.cells[0].starts_with('#')) return;
    if (row.cells.size() <= std::max(layout_.event_column, layout_.count_column)) {
      fail("it needs an event and a count, with '{}' between them", layout_.separator);
    }
    if (row.cells.size() > layout_.columns) {
      fail("it has {} cells where {} are expected; put quotes around a cell that holds '{}'",
           row.cells.size(), layout_.columns, layout_.separator);
    }
    const std::string event(text_of_csv_cell(row.cells[layout_.event_column]));
    const std::string& cell = row.cells[layout_.count_column];
    if (absl::EqualsIgnoreCase(event, "event") && absl::EqualsIgnoreCase(cell, "count")) return;
    if (event.empty()) fail("the event has no name");
    const double count = parse_event_count(cell, layout_.separator);
    if (absl::EqualsIgnoreCase(event, "total") && count > 0 && std::abs(count / sum_ - 1) < 1e-9) {
      fail("'{}' is the sum of the rows above it; remove the row, or rename the event", event);
    }
    const size_t index = find_or_append(indices_, event, events_, event);
    counts_.resize(events_.size());
    counts_[index] += count;
    sum_ += count;
  }

  Profile profile() && {
    Profile profile{.runs = {Run()},
                    .catalog = {.modules = {Module()}, .events = std::move(events_)},
                    .loads = static_cast<uint64_t>(std::min(std::ceil(sum_), 1e19)),
                    .references_by_pc = counts_};
    for (const PcId pc : ids_below<PcId>(counts_.size())) {
      profile.catalog.instructions.push_back({{0, pc}});
      if (counts_[pc] > 0) profile.signatures.push_back({.pcs = {pc}, .heat = counts_[pc]});
    }
    sort_signatures(profile.signatures);
    return profile;
  }

 private:
  CsvLayout layout_;
  absl::flat_hash_map<std::string, size_t> indices_;
  std::vector<std::string> events_;
  std::vector<double> counts_;
  double sum_ = 0;
};

}  // namespace

Profile parse_event_counts(std::string_view text, const std::string& name) {
  if (text.size() > kMaxEventCountBytes) {
    fail("{}: this is no refprof profile, and past the limit of 64 MiB for CSV", name);
  }
  if (const size_t zero = text.find('\0'); zero != std::string_view::npos) {
    fail("{}: byte {}: this is not a refprof profile, nor CSV saved as UTF-8", name, zero);
  }
  const CsvLayout layout = find_layout(text, name);
  EventCounter counter(layout);
  size_t line = 0;
  const bool complete = read_csv(text, layout.separator, [&](const CsvRow& row) {
    line = row.line;
    with_place([&] { return fmt::format("{}: line {}", name, line); }, [&] { counter.add(row); });
    return true;
  });
  if (!complete) fail("{}: after line {}: a quote is never closed", name, line);
  Profile profile = std::move(counter).profile();
  if (profile.catalog.events.empty()) fail("{}: line {}: no event follows the header", name, line);
  return profile;
}

std::string event_counts_as_csv(const Profile& profile) {
  std::string text = "event,count\n";
  for (const Signature& signature : profile.signatures) {
    text += fmt::format("{},{}\n", csv_text_cell(profile.catalog.event_of(signature.pcs)),
                        signature.heat);
  }
  return text;
}

}  // namespace refprof
