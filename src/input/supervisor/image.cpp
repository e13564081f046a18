// Puts the recorder into a process, and takes it out again.
#include "input/supervisor/image.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

#include "base/bytes.h"
#include "base/error.h"

namespace refprof::native {
namespace {

/// Far from all that a program maps, so that its addresses are those of a native run and the
/// recorder's memory has room to grow. The sanitizers allow it too.
constexpr uint64_t kPreferredAddress = 0x7e90'0000'0000;
constexpr uint64_t kFirstBytes = area_of(1).end();

int64_t checked(int64_t result, const char* what) {
  if (result < 0 && result > -4096) {
    errno = static_cast<int>(-result);
    fail_with_errno("it cannot {} the recorder's memory", what);
  }
  return result;
}

/// The process has named the file, so it must be shown to be a new one in memory. Its size is then
/// sealed.
bool give_size(int file) {
  errno = EBADF;
  return fcntl(file, F_GET_SEALS) >= 0 && lseek(file, 0, SEEK_END) == 0 &&
         fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0 && ftruncate(file, kFileBytes) == 0;
}

/// Returns the file, and where the process has it.
std::pair<Descriptor, uint64_t> share_memory(Tracee thread, uint64_t gadget) {
  const uint64_t name = thread.registers().rsp;
  const uint64_t overwritten = thread.word_at(name);
  Injection injection(thread, gadget);
  thread.set_word(name, load<uint64_t>("refprof"));
  const int64_t created = injection.call(SYS_memfd_create, {name, MFD_CLOEXEC | MFD_ALLOW_SEALING});
  thread.set_word(name, overwritten);
  const auto remote_file = static_cast<uint64_t>(checked(created, "create"));

  Descriptor file(
      open(thread.proc_path(fmt::format("fd/{}", remote_file)).c_str(), O_RDWR | O_CLOEXEC));
  int64_t start =
      file && give_size(file.get())
          ? injection.call(SYS_mmap, {kPreferredAddress, kFirstBytes, PROT_READ | PROT_WRITE,
                                      MAP_SHARED | MAP_NORESERVE, remote_file, 0})
          : -errno;
  if (const auto address = static_cast<uint64_t>(start); start > 0) {
    // Some systems let memory be executable only from its creation.
    start = injection.call(SYS_mmap, {address, kCodeBytes, PROT_READ | PROT_EXEC,
                                      MAP_SHARED | MAP_NORESERVE | MAP_FIXED, remote_file, 0});
    start > 0 ? injection.call(SYS_madvise, {address, kFirstBytes, MADV_DONTDUMP})
              : injection.call(SYS_munmap, {address, kFirstBytes});
  }
  injection.call(SYS_close, {remote_file});
  return {std::move(file), checked(start, "map")};
}

}  // namespace

Family::Family(const Order& given, const std::filesystem::path& agent_file)
    : order(given), bell(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  const std::optional<ElfFile> file = ElfFile::open(agent_file);
  if (!file) fail("{} cannot be read; build or install refprof again", agent_file.string());
  agent = file->bytes_at(0);
}

std::shared_ptr<Image> Image::create(Family& family, pid_t process, Tracee thread,
                                     uint64_t first_flags) {
  ProcessMemory memory(thread);
  const uint64_t gadget = find_system_call(MemoryMap(thread), memory);
  auto [file, remote] = share_memory(thread, gadget);
  std::shared_ptr<Image> image;
  try {
    image = std::make_shared<Image>(family, process, thread, std::move(memory), gadget,
                                    std::move(file), remote);
  } catch (const Error&) {
    Injection(thread, gadget).call(SYS_munmap, {remote, kFirstBytes});
    throw;
  }
  image->shared().flags = first_flags;
  image->catch_up();
  if (image->code_.obstacle() != Obstacle::none) {
    image->remove_from(thread, false);
    fail("it has restartable sequences (rseq)");
  }
  std::thread([image]() mutable {
    image->serve();
    // The files of its modules are shared with other images.
    const std::lock_guard guard(image->family_.mutex);
    image.reset();
  }).detach();
  return image;
}

Image::Image(Family& family, pid_t process, Tracee thread, ProcessMemory memory, uint64_t gadget,
             Descriptor file, uint64_t remote)
    : family_(family),
      process_(process),
      memory_(std::move(memory)),
      gadget_(gadget),
      file_(std::move(file), kFileBytes),
      remote_(remote),
      mapped_bytes_(kFirstBytes),
      code_([this] { return any_thread(); }, memory_, family.files, shared(), log_),
      cache_(file_.at<char>(0), remote, family.agent, family.order.choices, code_),
      schedule_(shared(), process),
      first_thread_(thread.id()) {
  code_.set_cache(cache_);
  shared().choices = family.order.choices;
  shared().stubs = cache_.stubs();
  shared().slot_count = 1;
  shared().is_started = family.order.region_functions[kStartAt][0] == '\0';
  // A thread whose supervisor is gone is given the first rule.
  rule_indices_[{0, 0, FrameRule::kNoCode}] = 0;
}

Tracee Image::any_thread() const {
  const auto found = std::ranges::find_if(threads_, [](pid_t it) { return it != 0; });
  return Tracee(found != threads_.end() ? *found : first_thread_);
}

void Image::catch_up() {
  code_.scan();
  code_.check_fixed_code();
  log_mappings();
}

void Image::log_mappings() {
  std::vector<uint64_t> ranges;
  for (const Mapping& it : code_.map().all()) {
    if (it.is_readable) ranges.insert(ranges.end(), {it.start, it.end - it.start});
  }
  log_.add(RecordKind::all_unmapped, {});
  log_.add(RecordKind::mapped, std::move(ranges));
}

bool Image::remove_from(Tracee thread, bool is_forked) {
  try {
    is_forked ? code_.remove_jumps(ProcessMemory(thread)) : code_.remove_jumps(memory_);
  } catch (const Error&) {
    return false;
  }
  if (thread.has_own_filter()) return true;
  Injection injection(thread, gadget_);
  code_.unmap_trampolines(injection);
  // A forked child has only what was mapped when it was forked.
  const MemoryMap map(thread);
  const Mapping* data = map.at(remote_ + kCodeBytes);
  injection.call(SYS_munmap, {remote_, data != nullptr ? data->end - remote_ : mapped_bytes_});
  return true;
}

void Image::end(uint64_t flags, int wait_status) {
  for (uint32_t slot = 1; slot < threads_.size(); ++slot) {
    if (threads_[slot] != 0) end_thread(slot, nullptr);
  }
  if (shared().is_paused) {
    schedule_.advance(shared().is_started);
    log_.add(RecordKind::pause_end, {schedule_.take_skipped()});
  }
  shared().flags |= flags;
  shared().wait_status = wait_status;
  shared().has_ended = true;
  for (std::atomic<uint32_t>* sleeps : {&shared().reader_sleeps, &shared().supervisor_sleeps}) {
    *sleeps = 0;
    syscall(SYS_futex, sleeps, FUTEX_WAKE, 1);
  }
}

}  // namespace refprof::native
