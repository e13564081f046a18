// SPDX-License-Identifier: GPL-2.0-or-later
// Sends a new socket over the meeting socket, and attaches the shared memory that refprof names.
#include "handshake.h"

/// Linux's values, which Valgrind's headers lack.
enum { kNoSignal = 0x4000, kShmRemap = 040000 };

static Bool send_descriptor(Int socket, Int descriptor) {
  struct {
    struct vki_cmsghdr header;
    Int descriptor;
  } control = {{sizeof control.header + sizeof(Int), VKI_SOL_SOCKET, VKI_SCM_RIGHTS}, descriptor};
  char byte = 0;
  struct vki_iovec data = {&byte, 1};
  const struct vki_msghdr message = {
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  SysRes result;
  do {
    result = SYSTEM_CALL(sendmsg, socket, &message, kNoSignal, 0);
  } while (sr_Err(result) == VKI_EINTR);
  return !sr_isError(result);
}

static Bool attach_ring(Int socket, void* place) {
  Int id;
  Int count;
  do {
    count = VG_(read)(socket, &id, sizeof id);
  } while (count == -VKI_EINTR);
  return count == sizeof id && !sr_isError(SYSTEM_CALL(shmat, id, place, kShmRemap, 0));
}

Int handshake(Int meeting_socket, void* place) {
  Int ends[2];
  if (sr_isError(SYSTEM_CALL(socketpair, VKI_AF_UNIX, VKI_SOCK_STREAM, 0, ends))) return -1;
  const Bool is_sent = send_descriptor(meeting_socket, ends[0]);
  VG_(close)(ends[0]);
  if (is_sent && attach_ring(ends[1], place)) return VG_(safe_fd)(ends[1]);
  VG_(close)(ends[1]);
  return -1;
}
