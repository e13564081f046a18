// The fuzz targets for what the two recorders write. The recorded program can write there too.
#include <sys/mman.h>
#include <unistd.h>

#include "abi/ring_format.h"
#include "base/bytes.h"
#include "fuzz/resolution.h"
#include "fuzz/targets.h"
#include "input/record/chunk_decoder.h"
#include "input/record/log_merger.h"
#include "refprof/annotations.h"

namespace refprof {

namespace {

/// The decoders open the modules that are named, and none may lie outside this folder.
std::string without_slashes(std::string_view bytes) {
  std::string text(bytes);
  std::ranges::replace(text, '/', '_');
  return text;
}

/// Parts are accesses and controls in turn.
void read_valgrind_ring(std::string_view bytes) {
  Resolution resolution(hash_bytes(bytes));
  ChunkDecoder decoder(resolution.resolver());
  const std::vector<std::string_view> parts = parts_of(bytes);
  for (size_t at = 0; at + 1 < parts.size(); at += 2) {
    std::vector<Access> accesses(parts[at].size() / sizeof(Access));
    for (size_t index = 0; index < accesses.size(); ++index) {
      accesses[index] = load<Access>(&parts[at][index * sizeof(Access)]);
    }
    if (!decoder.decode(accesses, without_slashes(parts[at + 1]))) fail("the chunk is damaged");
  }
  resolution.resolver().flush();
}

void fill_log(const SharedFile& file, const native::Area& area, std::string_view records) {
  records = records.substr(0, area.log_words * 8);
  std::ranges::copy(records, file.at<char>(area.log_offset()));
  file.at<native::ThreadState>(area.offset)->positions.written_words = records.size() / 8;
}

/// The first part is the supervisor's log. Then each thread has two: its log and its accesses.
void read_native_logs(std::string_view bytes) {
  Descriptor memory(memfd_create("logs", MFD_CLOEXEC));
  if (ftruncate(memory.get(), native::kFileBytes) != 0) std::abort();
  const SharedFile file(std::move(memory), native::kFileBytes);
  const std::vector<std::string_view> parts = parts_of(bytes);
  fill_log(file, native::kSupervisorArea, without_slashes(parts[0]));
  uint32_t slot = 1;
  for (size_t at = 1; at + 1 < parts.size() && slot < native::kMaxSlots; at += 2, ++slot) {
    const native::Area area = native::area_of(slot);
    fill_log(file, area, parts[at]);
    std::ranges::copy(parts[at + 1].substr(0, area.access_bytes),
                      file.at<char>(area.accesses_offset()));
  }
  auto& shared = *file.at<native::Shared>(native::kSharedOffset);
  shared.slot_count = slot;
  shared.has_ended = true;

  const size_t choices = hash_bytes(bytes);
  Resolution resolution(choices);
  LogDecoder::Family family;
  if ((choices & 16) != 0) family.bequeath = [](uint64_t /*image*/, const Heritage& /*all*/) {};
  LogDecoder decoder(resolution.resolver(), (choices & 32) != 0, family, [] { return true; });
  LogMerger logs(file, decoder);
  while (logs.advance()) {
  }
  if (logs.is_damaged()) fail("the logs are damaged");
  resolution.resolver().flush();
}

std::string sample_access_bytes() {
  const std::vector<Access> accesses{{0, 0x1000}, {0, 0x1008}, {0, 0x9100}, {0, 0x7f0000000000}};
  return std::string(bytes_of(std::span(accesses)));
}

std::string valgrind_ring_seed() {
  std::string seed = sample_access_bytes().append(kPartMark);
  for (const std::string& control : sample_controls()) seed += control;
  return seed;
}

/// Has a record of every kind.
std::string native_logs_seed() {
  using enum native::RecordKind;
  std::string seed;
  uint64_t order = 0;
  const auto add = [&](native::RecordKind kind, const std::vector<uint64_t>& words,
                       size_t accesses_before = 0) {
    const native::RecordHeader header{kind, static_cast<uint16_t>(words.size()),
                                      static_cast<uint32_t>(accesses_before * sizeof(Access)),
                                      order};
    seed.append(bytes_of(header)).append(bytes_of(std::span(words)));
  };
  add(all_unmapped, {});
  add(mapped, {0x1000, 0x9000});
  add(module_load, {0x400, 0x100, 0, 0x100, load<uint64_t>("id app\0")});
  add(unreadable, {'x'});
  add(access_points, {0x400, 8 + (uint64_t{1} << 32)});
  add(thread_begin, {1, 0x9f00});
  add(stack, {0x9000, 0x1000});
  add(found_on_stack, {0x9800});
  order = 4;
  add(sample, {1000, 4, 0x400});
  add(pause_end, {100});
  add(fork, {1});
  add(thread_end, {1, 0});
  add(unmapped, {0x9000, 0x1000});
  add(module_unload, {0x400});
  seed += kPartMark;
  order = 2;
  add(program_break, {0x3000});
  add(call_stack, {7, 0x410, 0, 0x420, 16});
  add(allocation, {0x1000, 64, 7, 0, 5});
  add(annotation, {7, kRefprofPoolAlloc, 1, 0x1000, 16, 0}, 1);
  add(accesses, {}, 2);
  add(allocator_call, {0}, 2);
  add(stack_move, {0x9400}, 3);
  add(may_free, {0x1000}, 4);
  add(did_free, {1}, 4);
  add(heap_end, {5, 1}, 4);
  add(free, {0x1000}, 4);
  add(gap, {}, 4);
  add(wrap, {}, 4);
  return seed.append(kPartMark).append(sample_access_bytes());
}

}  // namespace

std::vector<std::string> sample_controls() {
  const auto control = [](ControlKind kind, uint32_t position, const std::vector<uint64_t>& words) {
    const ControlHeader header{static_cast<uint16_t>(kind), static_cast<uint16_t>(words.size()),
                               position};
    return std::string(bytes_of(header)).append(bytes_of(std::span(words)));
  };
  return {control(kControlModuleLoad, 0, {0x400, 0, 'm'}),
          control(kControlAccessPoint, 0, {0x400, 8, 1, 0}),
          control(kControlCallStack, 0, {0x410, 0, 0x420, 16}),
          control(kControlAllocation, 0, {0x1000, 64, 0}),
          control(kControlStackBegin, 1, {0x9000, 0x1000}),
          control(kControlThreadSwitch, 1, {1}),
          control(kControlAllocatorCall, 2, {0}),
          control(kControlFree, 3, {0x1000}),
          control(kControlStackEnd, 3, {0x9000}),
          control(kControlModuleUnload, 4, {0x400})};
}

std::vector<FuzzTarget> recorder_targets() {
  return {{"native-logs", read_native_logs, {native_logs_seed()}},
          {"valgrind-ring", read_valgrind_ring, {valgrind_ring_seed()}}};
}

}  // namespace refprof
