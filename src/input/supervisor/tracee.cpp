// The ptrace requests and the files of /proc.
#include "input/supervisor/tracee.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "base/error.h"

namespace refprof::native {

bool Tracee::seize() const {
  return ptrace(PTRACE_SEIZE, id_, 0,
                PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                    PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD) == 0;
}

Registers Tracee::registers() const {
  Registers registers{};
  ptrace(PTRACE_GETREGS, id_, 0, &registers);
  return registers;
}

siginfo_t Tracee::signal_info() const {
  siginfo_t info{};
  ptrace(PTRACE_GETSIGINFO, id_, 0, &info);
  return info;
}

uint64_t Tracee::blocked_signals() const {
  uint64_t mask = 0;
  ptrace(PTRACE_GETSIGMASK, id_, sizeof mask, &mask);
  return mask;
}

pid_t Tracee::event_thread() const {
  unsigned long message = 0;
  ptrace(PTRACE_GETEVENTMSG, id_, 0, &message);
  return static_cast<pid_t>(message);
}

std::string Tracee::proc_path(std::string_view name) const {
  return fmt::format("/proc/{0}/task/{0}/{1}", id_, name);
}

std::string Tracee::proc_file(std::string_view name) const {
  const Descriptor file(open(proc_path(name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 16 << 10> block;
  for (ssize_t size = 0; (size = read(file.get(), block.data(), block.size())) > 0;)
    text.append(block.data(), size);
  return text;
}

std::string Tracee::status_field(std::string_view name) const {
  const std::string status = proc_file("status");
  const size_t line = status.find(fmt::format("\n{}:\t", name));
  if (line == std::string::npos) return "";
  const size_t start = line + name.size() + 3;
  return status.substr(start, status.find('\n', start) - start);
}

bool Tracee::is_running() const {
  const std::string stat = proc_file("stat");
  const size_t name_end = stat.rfind(')');
  return name_end != std::string::npos && stat.compare(name_end, 3, ") R") == 0;
}

bool Tracee::has_own_filter() const {
  const auto filters_of = [](Tracee it) {
    const std::string mode = it.status_field("Seccomp");
    return mode == "0" ? "" : mode + it.status_field("Seccomp_filters");
  };
  const std::string filters = filters_of(*this);
  return !filters.empty() && filters != filters_of(Tracee(getpid()));
}

uint64_t Tracee::cpu_ns() const {
  return std::strtoull(proc_file("schedstat").c_str(), nullptr, 10);
}

Injection::Injection(Tracee thread, uint64_t gadget)
    : thread_(thread),
      gadget_(gadget),
      registers_(thread.registers()),
      blocked_(thread.blocked_signals()) {
  thread_.block_signals(UINT64_MAX);
}

/// The thread stops where signals are delivered, so the kernel restarts a call that it was in.
Injection::~Injection() noexcept(false) {  // NOLINT(bugprone-exception-escape)
  if (is_gone_) return;
  thread_.interrupt();
  run_until(PTRACE_CONT, [](int status) { return status >> 16 == PTRACE_EVENT_STOP; });
  thread_.set_registers(registers_);
  thread_.block_signals(blocked_);
}

int64_t Injection::call(long number, std::initializer_list<uint64_t> arguments) {
  Registers calling = registers_;
  calling.rip = gadget_;
  calling.rax = number;
  calling.orig_rax = -1;
  const std::array places{&calling.rdi, &calling.rsi, &calling.rdx,
                          &calling.r10, &calling.r8,  &calling.r9};
  for (size_t index = 0; index < arguments.size(); ++index)
    *places[index] = arguments.begin()[index];
  thread_.set_registers(calling);
  const auto is_system_call = [](int status) { return WSTOPSIG(status) == (SIGTRAP | 0x80); };
  run_until(PTRACE_SYSCALL, is_system_call);
  run_until(PTRACE_SYSCALL, is_system_call);
  return static_cast<int64_t>(thread_.registers().rax);
}

void Injection::step_without(uint64_t flags) {
  registers_.eflags &= ~flags;
  thread_.set_registers(registers_);
  thread_.block_signals(~signal_bit(SIGTRAP));
  run_until(PTRACE_SINGLESTEP, [](int status) { return status >> 8 == SIGTRAP; });
  registers_ = thread_.registers();
  registers_.eflags |= flags;
}

void Injection::run_until(__ptrace_request how, bool (*is_wanted)(int status)) {
  for (int signal = 0;;) {
    thread_.resume(how, signal);
    int status = 0;
    if (waitpid(thread_.id(), &status, __WALL) < 0 || !WIFSTOPPED(status) ||
        status >> 16 == PTRACE_EVENT_EXIT) {
      is_gone_ = true;
      throw TraceeGone{thread_.id(), status};
    }
    if (is_wanted(status)) return;
    // Only SIGSTOP can come here, and its effect lasts.
    signal = status >> 16 == 0 ? WSTOPSIG(status) : 0;
    if (how == PTRACE_CONT) thread_.interrupt();
  }
}

ProcessMemory::ProcessMemory(Tracee thread)
    : file_(open(thread.proc_path("mem").c_str(), O_RDWR | O_CLOEXEC)),
      page_map_(open(thread.proc_path("pagemap").c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_) fail_with_errno("its memory cannot be read");
}

std::string ProcessMemory::read(uint64_t address, size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(
      std::max<ssize_t>(0, pread(file_.get(), bytes.data(), size, static_cast<off_t>(address))));
  return bytes;
}

std::vector<uint64_t> ProcessMemory::written_pages(uint64_t start, uint64_t end) const {
  constexpr uint64_t kPageBytes = 4096;
  constexpr uint64_t kIsInUse = uint64_t{3} << 62;
  constexpr uint64_t kIsFiles = uint64_t{1} << 61;
  std::vector<uint64_t> entries((end - start) / kPageBytes, kIsInUse);
  std::ignore = pread(page_map_.get(), entries.data(), entries.size() * 8,
                      static_cast<off_t>(start / kPageBytes * 8));
  std::vector<uint64_t> pages;
  for (size_t index = 0; index < entries.size(); ++index) {
    if ((entries[index] & kIsInUse) != 0 && (entries[index] & kIsFiles) == 0)
      pages.push_back(start + index * kPageBytes);
  }
  return pages;
}

bool ProcessMemory::write(uint64_t address, std::string_view bytes) const {
  return pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) ==
         std::ssize(bytes);
}

}  // namespace refprof::native
