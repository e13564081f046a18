// Reads the two record layouts of ChampSim.
#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "input/foreign/formats.h"
#include "input/foreign/record_reader.h"

namespace refprof {

namespace {

constexpr size_t kSources = 4;
constexpr char kStackRegister = 6;
/// The destination registers come first, then the sources.
constexpr size_t kRegistersOffset = 10;

/// The layouts differ only in their number of destinations, and in what follows the addresses.
struct ChampSimLayout {
  size_t record_bytes;
  size_t destinations;
  size_t stores_offset;
  /// The addresses are followed by two bytes: the address space of the code, and that of the data.
  bool has_address_spaces;
};
constexpr ChampSimLayout kChampSimLayout{64, 2, 16, false};
constexpr ChampSimLayout kCloudSuiteLayout{96, 4, 24, true};

struct ChampSimRecord {
  const char* bytes;
  const ChampSimLayout& layout;

  uint64_t pc() const { return load<uint64_t>(bytes); }
  /// The two bytes after the PC are flags.
  bool is_sound() const { return pc() != 0 && (load<uint16_t>(bytes + 8) & 0xfefe) == 0; }
  bool writes_stack_pointer() const {
    return names_stack_pointer(kRegistersOffset, layout.destinations);
  }
  bool reads_stack_pointer() const {
    return names_stack_pointer(kRegistersOffset + layout.destinations, kSources);
  }
  uint64_t stored(size_t slot) const {
    return load<uint64_t>(bytes + layout.stores_offset + slot * sizeof(uint64_t));
  }
  uint64_t loaded(size_t slot) const { return stored(layout.destinations + slot); }
  uint8_t code_space() const { return static_cast<uint8_t>(loaded(kSources)); }
  uint8_t data_space() const { return static_cast<uint8_t>(loaded(kSources) >> 8); }

  bool names_stack_pointer(size_t offset, size_t count) const {
    return std::count(bytes + offset, bytes + offset + count, kStackRegister) != 0;
  }
};

/// The thread for the code of each address space, so that no stream runs from one into another.
using SpaceThreads = std::array<std::optional<uint32_t>, 256>;

/// Returns the union of the bits of its addresses.
uint64_t play_instruction(const ChampSimRecord& record, SpaceThreads& threads,
                          TraceBuilder& trace) {
  uint64_t stored_bits = 0;
  uint64_t loaded_bits = 0;
  for (size_t slot = 0; slot < record.layout.destinations; ++slot) {
    stored_bits |= record.stored(slot);
  }
  for (size_t slot = 0; slot < kSources; ++slot) loaded_bits |= record.loaded(slot);
  if ((stored_bits | loaded_bits) == 0) return 0;
  if (record.layout.has_address_spaces) {
    std::optional<uint32_t>& thread = threads[record.code_space()];
    if (!thread) thread = trace.new_thread();
    trace.switch_thread(*thread);
    trace.enter_address_space(record.data_space());
  }

  const bool on_stack = record.reads_stack_pointer();
  // A push or a call stores to the stack, but its operand may be loaded from anywhere.
  const bool pushes = on_stack && stored_bits != 0 && record.writes_stack_pointer();
  for (size_t slot = 0; slot < kSources; ++slot) {
    const uint64_t address = record.loaded(slot);
    if (address == 0) continue;
    trace.access(record.pc(), AccessKind::load, address, TraceBuilder::kNoSize,
                 on_stack && !pushes);
  }
  for (size_t slot = 0; slot < record.layout.destinations; ++slot) {
    const uint64_t address = record.stored(slot);
    if (address == 0) continue;
    // An instruction that also loads may be a pop into memory, whose store is not on the stack.
    if (pushes && loaded_bits == 0) trace.note_stack_pointer(address);
    trace.access(record.pc(), AccessKind::store, address, TraceBuilder::kNoSize, on_stack);
  }
  return stored_bits | loaded_bits;
}

void read_champsim_records(UnpackedInput& input, const ChampSimLayout& layout,
                           TraceBuilder& trace) {
  RecordReader records(input, layout.record_bytes);
  SpaceThreads threads;
  uint64_t pc_bits = 0;
  uint64_t address_bits = 0;
  const auto play_all = [&] {
    while (!trace.satisfied()) {
      const ChampSimRecord record{records.next(), layout};
      if (record.bytes == nullptr) return records.note_any_cut(trace);
      if (!record.is_sound()) {
        fail(
            "this is no ChampSim record of {} bytes; `--input-format champsim` reads those of 64, "
            "and `champsim-cloudsuite` those of 96",
            layout.record_bytes);
      }
      pc_bits |= record.pc();
      address_bits |= play_instruction(record, threads, trace);
    }
  };
  with_place([&] { return records.place(); }, play_all);
  if (address_bits != 0 && address_bits <= UINT32_MAX && pc_bits > UINT32_MAX) {
    trace.warn(input.name() +
               ": its tracer seems to have cut data addresses to 32 bits, so that different "
               "objects may look like one");
  }
}

/// Whether there are enough records to tell, and all are sound.
bool has_champsim_records(std::string_view start, const ChampSimLayout& layout) {
  constexpr size_t kLeastRecords = 8;
  if (start.size() < kLeastRecords * layout.record_bytes) return false;
  for (; start.size() >= layout.record_bytes; start.remove_prefix(layout.record_bytes)) {
    const ChampSimRecord record{start.data(), layout};
    const uint64_t top = record.pc() >> 56;
    if (!record.is_sound() || (top != 0 && top != 0xff)) return false;
  }
  return true;
}

}  // namespace

void read_champsim(UnpackedInput& input, TraceBuilder& trace) {
  read_champsim_records(input, kChampSimLayout, trace);
}

void read_cloudsuite(UnpackedInput& input, TraceBuilder& trace) {
  read_champsim_records(input, kCloudSuiteLayout, trace);
}

bool is_champsim_start(std::string_view start) {
  return has_champsim_records(start, kChampSimLayout) &&
         !has_champsim_records(start, kCloudSuiteLayout);
}

bool may_be_champsim(std::string_view start) {
  return has_champsim_records(start, kChampSimLayout) ||
         has_champsim_records(start, kCloudSuiteLayout);
}

}  // namespace refprof
