// Knows which system calls a pending signal cuts short, and where their buffers are.
#include "input/supervisor/interrupted_call.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include <array>

#include "base/error.h"

namespace refprof::native {
namespace {

/// The kernel's own error numbers: it restarts a call that has one, unless a handler forbids it.
constexpr int64_t kFirstRestartError = 512;
constexpr int64_t kRestartUnlessHandled = 514;

/// /dev/zero and /dev/urandom give all that is asked for, unless a signal is pending.
bool reads_memory_device(Tracee thread, uint64_t descriptor) {
  struct stat status {};
  return stat(thread.proc_path(fmt::format("fd/{}", static_cast<int>(descriptor))).c_str(),
              &status) == 0 &&
         S_ISCHR(status.st_mode) && major(status.st_rdev) == 1 && minor(status.st_rdev) >= 5 &&
         minor(status.st_rdev) <= 9;
}

/// A socket of datagrams gives one at a time, whatever the flags.
bool waits_for_all(Tracee thread, uint64_t descriptor, uint64_t flags) {
  if ((flags & (MSG_WAITALL | MSG_PEEK)) != MSG_WAITALL) return false;
  std::array<char, 32> protocol{};
  getxattr(thread.proc_path(fmt::format("fd/{}", static_cast<int>(descriptor))).c_str(),
           "system.sockprotoname", protocol.data(), protocol.size() - 1);
  const std::string_view name = protocol.data();
  return name.starts_with("TCP") || name == "UNIX-STREAM";
}

/// The rest of the buffer in which a list's first `done` bytes end.
iovec rest_of_list(Tracee thread, uint64_t list, uint64_t count, uint64_t done) {
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t entry = list + index * sizeof(iovec);
    const uint64_t size = thread.word_at(entry + offsetof(iovec, iov_len));
    if (done < size) return {reinterpret_cast<void*>(thread.word_at(entry) + done), size - done};
    done -= size;
  }
  return {};
}

}  // namespace

bool restart_failed_call(Registers& registers) {
  // A descriptor is closed even if the call fails.
  if (static_cast<int64_t>(registers.orig_rax) < 0 || registers.orig_rax == SYS_close ||
      static_cast<int64_t>(registers.rax) != -EINTR) {
    return false;
  }
  registers.rax = -kRestartUnlessHandled;
  return true;
}

std::optional<CutTransfer> CutTransfer::resume(Tracee thread, const Registers& registers) {
  if (static_cast<int64_t>(registers.rax) <= 0) return std::nullopt;
  const CutTransfer transfer(registers);
  return transfer.ask_for_rest(thread) ? std::optional(transfer) : std::nullopt;
}

bool CutTransfer::ask_for_rest(Tracee thread) const {
  Registers next = first_;
  next.rax = first_.orig_rax;
  const auto ask_for = [&](long number, iovec rest) {
    next.rax = number;
    next.rsi = reinterpret_cast<uint64_t>(rest.iov_base);
    next.rdx = rest.iov_len;
  };
  uint64_t left = first_.rdx - done_;
  switch (first_.orig_rax) {
    case SYS_read:
      if (left == 0 || !reads_memory_device(thread, first_.rdi)) return false;
      [[fallthrough]];
    case SYS_recvfrom:
      if (first_.orig_rax == SYS_recvfrom && !waits_for_all(thread, first_.rdi, first_.r10))
        return false;
      [[fallthrough]];
    case SYS_write:
    case SYS_sendto:
      next.rsi += done_;
      next.rdx = left;
      break;
    case SYS_getrandom:
      next.rdi += done_;
      left = next.rsi -= done_;
      break;
    case SYS_writev:
      ask_for(SYS_write, rest_of_list(thread, first_.rsi, first_.rdx, done_));
      left = next.rdx;
      break;
    case SYS_sendfile:
      left = next.r10 -= done_;
      break;
    case SYS_recvmsg:
    case SYS_sendmsg:
      if (first_.orig_rax == SYS_recvmsg && !waits_for_all(thread, first_.rdi, first_.rdx))
        return false;
      ask_for(first_.orig_rax == SYS_recvmsg ? SYS_recvfrom : SYS_sendto,
              rest_of_list(thread, thread.word_at(first_.rsi + offsetof(msghdr, msg_iov)),
                           thread.word_at(first_.rsi + offsetof(msghdr, msg_iovlen)), done_));
      next.r10 = first_.rdx;
      next.r8 = next.r9 = 0;
      left = next.rdx;
      break;
    default:
      return false;
  }
  if (static_cast<int64_t>(left) <= 0) return false;
  next.rip -= 2;
  next.orig_rax = -1;
  thread.set_registers(next);
  return true;
}

bool CutTransfer::on_system_call(Tracee thread) {
  is_in_call_ = !is_in_call_;
  if (is_in_call_) return false;
  const auto result = static_cast<int64_t>(thread.registers().rax);
  if (result <= -kFirstRestartError) return false;
  if (result > 0) done_ += result;
  if (result > 0 && ask_for_rest(thread)) return false;
  finish(thread);
  return true;
}

void CutTransfer::finish(Tracee thread) const {
  Registers last = first_;
  last.rax = done_;
  last.orig_rax = -1;
  thread.set_registers(last);
}

}  // namespace refprof::native
