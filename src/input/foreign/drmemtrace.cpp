// Follows each thread's instructions, accesses and markers through one drmemtrace file.
#include "input/foreign/drmemtrace.h"

#include "input/foreign/formats.h"

namespace refprof {

namespace {

constexpr size_t kMaxOpenThreadIds = 1 << 18;
/// No instruction makes more accesses than this, so more show that instructions are missing.
constexpr uint64_t kMostAccessesOfInstruction = 256;

}  // namespace

void DrmemtraceRun::add_warnings(const std::string& name) const {
  const auto warn_if = [&](bool holds, std::string_view sentence) {
    if (holds) trace.warn(fmt::format("{}: {}", name, sentence));
  };
  warn_if(lacks_data,
          "it was filtered through a cache, so references are missing and its streams will be "
          "false; record it without -L0_filter and -L0D_filter");
  warn_if(lacks_pcs,
          "instructions were removed from it after tracing, so many references have the PC of an "
          "earlier instruction; use the trace as it was recorded");
  warn_if(lacks_function_list,
          "it records function calls, but no funclist.log that names an allocator is beside it or "
          "in the raw/ or aux/ folder of its run");
  warn_if(warm_up_accesses > 0,
          fmt::format("its warm-up has only the accesses that missed a cache ({}); they count as "
                      "references, but form no streams",
                      warm_up_accesses));
  warn_if(kernel_accesses > 0, fmt::format("left out the kernel's accesses ({})", kernel_accesses));
}

void read_drmemtrace(UnpackedInput& input, TraceBuilder& trace) {
  DrmemtraceRun run{trace, find_heap_functions(input.folder())};
  DrmemtraceReader(input).play_until(UINT64_MAX, run);
  run.add_warnings(input.name());
}

bool is_drmemtrace_start(std::string_view start) {
  constexpr uint64_t kLastLikelyVersion = 255;
  return start.size() >= kEntryBytes && load<uint32_t>(start.data()) == kEntryHeader &&
         load<uint64_t>(start.data() + 4) <= kLastLikelyVersion;
}

DrmemtraceReader::DrmemtraceReader(UnpackedInput& input) : records_(input, kEntryBytes) {
  if (!is_drmemtrace_start(input.start())) {
    fail(
        "{}: byte 0: it lacks the header of a 64-bit drmemtrace; if it is from a raw/ folder, "
        "convert that with `drrun -t drmemtrace -indir FOLDER`",
        input.name());
  }
}

uint64_t DrmemtraceReader::first_time() {
  while (const char* bytes = records_.next()) {
    const Entry entry(bytes);
    if (entry.is_time()) return entry.value;
    if (entry.type <= kEntryBundle) break;
  }
  return 0;
}

std::optional<uint64_t> DrmemtraceReader::play_until(uint64_t time, DrmemtraceRun& run) {
  thread_ = nullptr;
  std::optional<uint64_t> later_time;
  const auto play_some = [&] {
    while (!run.trace.satisfied()) {
      const char* bytes = records_.next();
      if (bytes == nullptr) {
        records_.note_any_cut(run.trace);
        if (!has_footer_) run.trace.note_cut(records_.place(), "it lacks its footer");
        return;
      }
      const Entry entry(bytes);
      has_footer_ = entry.type == kEntryFooter;
      if (entry.is_time() && entry.value > time) {
        later_time = entry.value;
        return;
      }
      play(entry, run);
    }
  };
  with_place([&] { return records_.place(); }, play_some);
  return later_time;
}

DrmemtraceThread& DrmemtraceReader::find_thread(DrmemtraceRun& run) {
  const auto [known, added] = run.threads.try_emplace(thread_id_);
  thread_ = &known->second;
  if (added) thread_->number = run.trace.new_thread();
  run.trace.switch_thread(thread_->number);
  if (const auto process = run.process_of_thread.find(thread_id_);
      process != run.process_of_thread.end()) {
    run.trace.enter_address_space(process->second);
  }
  return *thread_;
}

inline void DrmemtraceReader::play(const Entry& entry, DrmemtraceRun& run) {
  if (entry.is_instruction()) {
    DrmemtraceThread& current = thread(run);
    if (current.kernel_depth > 0) return;
    current.pc = entry.value;
    current.next_pc = entry.value + entry.size;
    current.instruction_type = entry.type;
    current.accesses_of_instruction = 0;
    return current.heap_calls.on_instruction(entry.value, run.trace);
  }
  switch (entry.type) {
    case kEntryRead:
    case kEntryWrite:
      return play_access(entry, run);
    case kEntryBundle:
      return play_bundle(entry, run);
    case kEntryMarker:
      return play_marker(entry, run);
    case kEntryThread:
    case kEntryThreadExit:
      thread_id_ = entry.value;
      thread_ = nullptr;
      if (entry.type == kEntryThreadExit) end_thread(run);
      return;
    case kEntryProcess:
      run.process_of_thread[thread_id_] = entry.value;
      thread_ = nullptr;
      check_limit(run.process_of_thread.size(), kMaxOpenThreadIds,
                  "there are more than {} threads");
      return;
    default:
      if (entry.type > kEntryLast) {
        fail("a record has the unknown type {}; the trace is damaged", entry.type);
      }
  }
}

inline void DrmemtraceReader::play_access(const Entry& entry, DrmemtraceRun& run) {
  DrmemtraceThread& current = thread(run);
  if (current.kernel_depth > 0) {
    ++run.kernel_accesses;
    return;
  }
  const uint64_t file_type = file_type_for(current);
  const bool lacks_data = (file_type & kFileFiltersData) != 0;
  const bool lacks_instructions = (file_type & kFileFiltersInstructions) != 0;
  const bool is_store = entry.type == kEntryWrite;
  const uint16_t type = current.instruction_type;
  // Where data was filtered, the access after a call or return need not be its own.
  const bool moves_return_address =
      !lacks_data &&
      (is_store ? type == kEntryDirectCall || type == kEntryIndirectCall : type == kEntryReturn);
  if (moves_return_address) {
    current.instruction_type = 0;
    run.trace.note_stack_pointer(entry.value);
    if (is_store) current.heap_calls.on_call(current.pc, entry.value, run.trace);
    if (!is_store && lacks_instructions) current.heap_calls.on_return(run.trace);
  }
  // xsavec and xrstor have the size 0.
  run.trace.access(current.pc, is_store ? AccessKind::store : AccessKind::load, entry.value,
                   std::max<uint16_t>(entry.size, 1), moves_return_address);
  current.gaps_at_access = run.gaps;
  if (lacks_data && (file_type & kFileHasWarmUp) != 0) {
    // Unseen accesses may lie between any two.
    ++run.warm_up_accesses;
    run.add_gap();
  } else if (lacks_data) {
    run.lacks_data = true;
  } else if (lacks_instructions && ++current.accesses_of_instruction > kMostAccessesOfInstruction) {
    run.lacks_pcs = true;
  }
}

void DrmemtraceReader::play_bundle(const Entry& entry, DrmemtraceRun& run) {
  if (entry.size > sizeof entry.value) {
    fail("a bundle has {} instructions, and at most 8 fit; the trace is damaged", entry.size);
  }
  DrmemtraceThread& current = thread(run);
  if (current.kernel_depth > 0) return;
  for (const uint8_t length : bytes_of(entry.value).substr(0, entry.size)) {
    current.pc = std::exchange(current.next_pc, current.next_pc + length);
    current.heap_calls.on_instruction(current.pc, run.trace);
  }
  current.instruction_type = kEntryBundle;
}

void DrmemtraceReader::play_marker(const Entry& entry, DrmemtraceRun& run) {
  switch (entry.size) {
    case kMarkerFunction:
    case kMarkerReturnAddress:
    case kMarkerArgument:
    case kMarkerResult:
      return play_function_marker(entry, run);
    case kMarkerFileType:
      file_type_ = entry.value;
      return;
    case kMarkerWindow:
      return enter_window(entry.value, run);
    case kMarkerWarmUpEnd:
      return end_warm_up(run);
    case kMarkerSystemCallStart:
    case kMarkerContextSwitchStart:
    case kMarkerInterruptStart:
      ++thread(run).kernel_depth;
      return;
    case kMarkerSystemCallEnd:
    case kMarkerContextSwitchEnd:
    case kMarkerInterruptEnd:
      if (thread(run).kernel_depth > 0) --thread(run).kernel_depth;
      return;
    default:
      return;
  }
}

void DrmemtraceReader::play_function_marker(const Entry& entry, DrmemtraceRun& run) {
  DrmemtraceThread& current = thread(run);
  HeapCalls& calls = current.heap_calls;
  if (entry.size == kMarkerFunction) {
    calls.on_function(entry.value);
  } else if (entry.size == kMarkerReturnAddress) {
    run.lacks_function_list = run.heap_functions.empty();
    calls.on_return_address(entry.value, run.heap_functions, run.trace);
  } else if (entry.size == kMarkerResult) {
    calls.on_result(entry.value, run.trace);
  } else {
    calls.on_argument(entry.value, run.trace);
    const uint64_t file_type = file_type_for(current);
    if ((file_type & kFileFiltersData) != 0 && (file_type & kFileFiltersInstructions) != 0) {
      calls.leave_release(run.trace);
    }
  }
}

/// The window's marker is repeated within it, so only a change of number counts.
void DrmemtraceReader::enter_window(uint64_t window, DrmemtraceRun& run) {
  DrmemtraceThread& current = thread(run);
  if (std::exchange(current.window, window) == window) return;
  current.heap_calls.abandon(run.trace);
  current.is_past_warm_up = false;
  current.kernel_depth = 0;
  // A gap applies to all threads, so a thread needs a new one only if it has run since the last.
  if (current.gaps_at_access == run.gaps) run.add_gap();
}

void DrmemtraceReader::end_warm_up(DrmemtraceRun& run) {
  if ((file_type_ & kFileIsOfCore) != 0) {
    is_core_past_warm_up_ = true;
  } else {
    thread(run).is_past_warm_up = true;
  }
}

void DrmemtraceReader::end_thread(DrmemtraceRun& run) {
  run.process_of_thread.erase(thread_id_);
  const auto known = run.threads.find(thread_id_);
  if (known == run.threads.end()) return;
  DrmemtraceThread& ended = known->second;
  run.trace.switch_thread(ended.number);
  ended.heap_calls.abandon(run.trace);
  run.trace.end_stack();
  if (run.threads_return) {
    ended = {.number = ended.number};
  } else {
    run.threads.erase(known);
  }
}

}  // namespace refprof
