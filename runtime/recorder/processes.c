// SPDX-License-Identifier: GPL-2.0-or-later
// Handles forks, execs and the end of a process, and notes them in the ring.
#include "processes.h"

#include <elf.h>

#include "blocks.h"
#include "options.h"
#include "pool_objects.h"
#include "regions.h"
#include "ring.h"
#include "stacks.h"
#include "threads.h"

/// Both are -1 unless children are followed.
static Int meeting_socket = -1;
static Int log_file = -1;

static void stop_following(void) {
  VG_(close)(meeting_socket);
  VG_(close)(log_file);
  meeting_socket = log_file = -1;
  follow_children = False;
}

/// Valgrind starts the next program's recorder with this one's options.
static void pass_on(const HChar* option, Int descriptor) {
  for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); ++i) {
    HChar** argument = VG_(indexXA)(VG_(args_for_valgrind), i);
    if (VG_(strncmp)(*argument, option, VG_(strlen)(option)) != 0) continue;
    *argument = VG_(malloc)("refprof.option", VG_(strlen)(option) + sizeof "2147483647");
    VG_(sprintf)(*argument, "%s%d", option, descriptor);
  }
}

static void after_fork_in_parent(ThreadId thread) {
  (void)thread;
  ring->flags |= kRingForked;
}

static void after_fork_in_child(ThreadId thread) {
  ring_reset();
  if (!follow_children) return;
  ring->flags = (ring->flags & ~(ULong)kRingForked) | kRingIsForkedChild;
  if (!ring_connect(meeting_socket)) stop_following();
  threads_keep_only(thread);
  blocks_report_inherited();
  pools_report_inherited();
  stacks_report_inherited();
  regions_report_inherited();
}

void processes_track(Int meeting_descriptor, Int log_descriptor) {
  meeting_socket = VG_(safe_fd)(meeting_descriptor);
  log_file = VG_(safe_fd)(log_descriptor);
  ring_reset();
  if (!ring_connect(meeting_socket) || !follow_children) stop_following();
  pass_on("--meeting-fd=", meeting_socket);
  pass_on("--log-fd=", log_file);
  pass_on("--own-log-fd=", log_file);
  VG_(atfork)(NULL, after_fork_in_parent, after_fork_in_child);
}

static Bool is_exec(UInt number) { return number == __NR_execve || number == __NR_execveat; }

void processes_before_system_call(ThreadId thread, UInt number, UWord* arguments, UInt count) {
  (void)thread, (void)count;
  if (is_exec(number)) ring->flags |= kRingInExec;
  if (number == __NR_exit_group || number == __NR_exit) ring->exit_code = (UChar)arguments[0];
}

void processes_after_system_call(ThreadId thread, UInt number, UWord* arguments, UInt count,
                                 SysRes result) {
  (void)thread, (void)arguments, (void)count, (void)result;
  if (is_exec(number)) ring->flags &= ~(ULong)(kRingInExec | kRingExecIsFollowed);
}

/// Valgrind would make the exec of any other program fail.
static Bool can_be_recorded(const HChar* path) {
  struct vg_stat status;
  Bool is_setuid = False;
  if (sr_isError(VG_(stat)(path, &status)) || !VKI_S_ISREG(status.mode)) return False;
  if (VG_(check_executable)(&is_setuid, path, False) != 0) return False;
  const Int file = VG_(fd_open)(path, VKI_O_RDONLY, 0);
  if (file < 0) return False;
  Elf64_Ehdr header = {0};
  VG_(read)(file, &header, sizeof header);
  VG_(close)(file);
  return VG_(memcmp)(header.e_ident, ELFMAG, SELFMAG) != 0 ||
         (header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == EM_X86_64);
}

// The linker's --wrap puts the rest in place of functions of Valgrind's core.

Bool __wrap_vgPlain_should_we_trace_this_child(const HChar* path, const HChar** arguments) {
  (void)arguments;
  if (!follow_children) return False;
  const Bool is_followed = can_be_recorded(path);
  if (is_followed) ring->flags |= kRingExecIsFollowed;
  VG_(fcntl)(meeting_socket, VKI_F_SETFD, is_followed ? 0 : VKI_FD_CLOEXEC);
  VG_(fcntl)(log_file, VKI_F_SETFD, is_followed ? 0 : VKI_FD_CLOEXEC);
  return is_followed;
}

HChar** __real_vgPlain_env_setenv(HChar*** environment, const HChar* name, const HChar* value);

/// The recorder is its own launcher, so after an exec it needs the launcher's variable and no
/// other.
HChar** __wrap_vgPlain_env_setenv(HChar*** environment, const HChar* name, const HChar* value) {
  extern const HChar* VG_(name_of_launcher);
  return VG_(strcmp)(name, "VALGRIND_LIB") == 0
             ? __real_vgPlain_env_setenv(environment, "VALGRIND_LAUNCHER", VG_(name_of_launcher))
             : __real_vgPlain_env_setenv(environment, name, value);
}

void __real_vgPlain_kill_self(Int signal);

void __wrap_vgPlain_kill_self(Int signal) {
  ring->signal = signal;
  __real_vgPlain_kill_self(signal);
}
