// Reads refprof's own CSV form of a trace, also as spreadsheets save it.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>

#include "base/csv.h"
#include "input/foreign/formats.h"
#include "input/foreign/text_trace.h"

namespace refprof {

namespace {

constexpr size_t kMaxColumns = 1024;

struct TraceColumns {
  static constexpr size_t kAbsent = SIZE_MAX;

  char separator;
  size_t count;
  size_t op = kAbsent, address = kAbsent, size = kAbsent, pc = kAbsent, thread = kAbsent;
  /// A name that two columns have.
  std::string repeated;

  size_t* column_named(const std::string& name) {
    if (name == "op") return &op;
    if (name == "addr" || name == "address") return &address;
    if (name == "size") return &size;
    if (name == "pc") return &pc;
    return name == "thread" ? &thread : nullptr;
  }
};

std::optional<TraceColumns> columns_of(std::string_view header) {
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvSplitter cells(separator);
    cells.add_line(header);
    TraceColumns columns{separator, cells.size()};
    for (size_t at = 0; at < std::min(cells.size(), kMaxColumns); ++at) {
      size_t* column = columns.column_named(absl::AsciiStrToLower(std::string(cells[at])));
      if (column != nullptr && std::exchange(*column, at) != TraceColumns::kAbsent) {
        columns.repeated = cells[at];
      }
    }
    if (std::max(columns.op, columns.address) != TraceColumns::kAbsent) return columns;
  }
  return std::nullopt;
}

class CsvTraceFormat final : public TextFormat {
 public:
  using TextFormat::TextFormat;

  bool play(std::string_view line, bool is_ended) override {
    ++line_;
    if (!row_) return read_header(line);
    CsvSplitter& row = *row_;
    if (!row.is_open() && is_comment(line)) return true;
    row_bytes_ = (row.is_open() ? row_bytes_ + 1 : 0) + line.size();
    if (row_bytes_ > kMaxLineBytes) fail("a quote is not closed within the limit of 1 MiB");
    if (!row.add_line(line) || row.is_empty_from(0)) return true;
    if (spells(row[columns_.op], "op")) return read_header(line);
    if (!row.is_empty_from(columns_.count)) {
      fail("it has {} cells, and the header has {}; put quotes around a cell that holds '{}'",
           row.size(), columns_.count, columns_.separator);
    }
    if (!is_ended && row.size() < std::min(columns_.count, cells_before_)) {
      fail("the last row lacks cells");
    }
    cells_before_ = row.size();
    play_row(row);
    return true;
  }

  std::string_view example() const override { return "the CSV header `op,addr,size,pc,thread`"; }
  std::string_view missing_end() const override {
    return row_ && row_->is_open() ? "a closing quote" : "";
  }

  void add_warnings() const override {
    if (line_without_size_ != 0 && line_with_size_ == 0) {
      warn(fmt::format("line {}: the size is empty or 0, as in every load and store",
                       line_without_size_));
    }
    if (line_without_pc_ != 0) {
      warn(fmt::format("line {}: the PC is empty; all such accesses have the PC 0",
                       line_without_pc_));
    }
  }

 private:
  /// A row may also start with #, if its first cell is a spreadsheet's error such as #NUM! or #N/A.
  bool is_comment(std::string_view line) const {
    if (!line.starts_with('#')) return false;
    const std::string_view cell = line.substr(0, line.find(columns_.separator));
    const bool is_error = cell.size() > 2 && cell.size() < line.size() &&
                          absl::ascii_isupper(cell[1]) && !has_text(cell, " ") &&
                          std::ranges::none_of(cell, absl::ascii_islower);
    return !is_error;
  }

  bool read_header(std::string_view line) {
    const std::optional<TraceColumns> columns = columns_of(line);
    if (!columns) return false;
    if (!columns->repeated.empty()) fail("two columns are '{}'; rename one", columns->repeated);
    columns_ = *columns;
    row_.emplace(columns_.separator);
    return true;
  }

  /// A table program writes 12 as 12.0 in a column that has gaps; that is exact up to 2^53.
  static uint64_t number_in_cell(std::string_view cell, std::string_view what) {
    uint64_t number = 0;
    if (try_number(cell, Radix::decimal, number)) return number;
    const size_t point = cell.find_last_not_of('0');
    const bool is_whole = point != std::string_view::npos && cell[point] == '.' &&
                          cell.size() - point <= 3 &&
                          try_number(cell.substr(0, point), Radix::decimal, number);
    return is_whole && number < 1ULL << 53 ? number : number_in(cell, Radix::decimal, what);
  }

  void play_row(const CsvSplitter& row) {
    const char op = letter_of(row[columns_.op]);
    if (std::string_view("rwmaf").find(op) == std::string_view::npos) {
      fail("the op {} is not R, W, M, A or F", excerpt_of(row[columns_.op]));
    }
    const auto number_or_zero = [&](size_t column, std::string_view what) {
      return row[column].empty() ? 0 : number_in_cell(row[column], what);
    };
    const uint64_t address = number_in_cell(row[columns_.address], "address");
    const uint64_t size_bytes = op == 'a' ? number_in_cell(row[columns_.size], "block's size")
                                          : number_or_zero(columns_.size, "size");
    const uint64_t pc = number_or_zero(columns_.pc, "PC");
    if (op != 'a' && op != 'f') {
      if (columns_.size != TraceColumns::kAbsent) check_size(size_bytes);
      const bool lacks_pc = columns_.pc != TraceColumns::kAbsent && row[columns_.pc].empty();
      if (lacks_pc && line_without_pc_ == 0) line_without_pc_ = line_;
    }
    if (columns_.thread != TraceColumns::kAbsent) {
      enter_thread(number_in_cell(row[columns_.thread], "thread"));
    }
    if (op == 'a') trace_.allocate(address, size_bytes, pc);
    if (op == 'f') trace_.free(address);
    if (op == 'r' || op == 'm') trace_.access(pc, AccessKind::load, address, size_bytes);
    if (op == 'w' || op == 'm') trace_.access(pc, AccessKind::store, address, size_bytes);
  }

  /// The size column may be there for allocations alone. But if some accesses have a size, then an
  /// access without one is an error.
  void check_size(uint64_t size_bytes) {
    uint64_t& first_line = size_bytes == 0 ? line_without_size_ : line_with_size_;
    if (first_line == 0) first_line = line_;
    if (line_without_size_ == 0 || line_with_size_ == 0) return;
    fail(
        "the size is empty or 0 in line {}, but not in line {}; give it for every load and store, "
        "or for none",
        line_without_size_, line_with_size_);
  }

  /// Small thread numbers, as refprof writes them, are kept. The system's ids are renumbered.
  void enter_thread(uint64_t id) {
    constexpr uint64_t kLongestGap = 1024;
    if (std::exchange(thread_id_, id) == id) return;
    const auto [known, added] = threads_.try_emplace(id);
    if (added) {
      const bool is_small = id < threads_.size() + kLongestGap;
      known->second = trace_.new_thread(is_small ? static_cast<uint32_t>(id) : 0);
      if (known->second != id) warn("its threads were renumbered from 0");
    }
    trace_.switch_thread(known->second);
  }

  TraceColumns columns_{};
  std::optional<CsvSplitter> row_;
  size_t row_bytes_ = 0;
  uint64_t line_ = 0;
  /// The lines of the first access with a size, without a size and without a PC; 0 for none.
  uint64_t line_with_size_ = 0;
  uint64_t line_without_size_ = 0;
  uint64_t line_without_pc_ = 0;
  size_t cells_before_ = SIZE_MAX;
  std::optional<uint64_t> thread_id_;
  absl::flat_hash_map<uint64_t, uint32_t> threads_;
};

}  // namespace

void read_csv_trace(UnpackedInput& input, TraceBuilder& trace) {
  CsvTraceFormat(input, trace).read();
}

bool is_csv_trace_header(std::string_view line) { return columns_of(line).has_value(); }

}  // namespace refprof
