// Shares System V memory with a recorder, and passes chunks back and forth over a socket.
#include "input/record/ring_reader.h"

#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"

namespace refprof {
namespace {

static_assert(sizeof(Access) == kRingAccessBytes);

bool decode_chunk(ChunkDecoder& decoder, const RingChunk& chunk, uint64_t access_bytes) {
  const uint32_t control_bytes = __atomic_load_n(&chunk.control_bytes, __ATOMIC_RELAXED);
  if (access_bytes > sizeof chunk.accesses || control_bytes > sizeof chunk.controls) return false;
  return decoder.decode(
      {reinterpret_cast<const Access*>(chunk.accesses), access_bytes / sizeof(Access)},
      {chunk.controls, control_bytes});
}

/// The chunk that is still being filled ends at the recorder's cursor.
uint64_t open_access_bytes(const Ring& ring, const RingChunk& chunk) {
  const uint64_t chunk_offset = chunk.accesses - reinterpret_cast<const char*>(&ring);
  const uint64_t cursor_bytes = ring.cursor - ring.address - chunk_offset;
  return cursor_bytes <= sizeof chunk.accesses ? cursor_bytes : chunk.access_bytes;
}

}  // namespace

// Unlike a file in memory, System V memory is not subject to `ulimit -f`.
RingReader::RingReader(Descriptor socket)
    : socket_(std::move(socket)), memory_id_(shmget(IPC_PRIVATE, sizeof(Ring), 0600)) {
  if (memory_id_ < 0) fail_with_errno("cannot create the recorder's shared memory");
  const void* address = shmat(memory_id_, nullptr, SHM_RDONLY);
  // The memory is removed when its last user detaches, and can be attached until then.
  shmctl(memory_id_, IPC_RMID, nullptr);
  if (reinterpret_cast<intptr_t>(address) == -1) {
    fail_with_errno("cannot map the recorder's shared memory");
  }
  ring_.reset(static_cast<const Ring*>(address));

  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  process_id_ = peer.pid;
  // A server's child may have become another user.
  shmid_ds owner{.shm_perm = {.uid = peer.uid, .gid = peer.gid, .mode = 0600}};
  shmctl(memory_id_, IPC_SET, &owner);
}

bool RingReader::wait_for_chunk() const {
  char token = 0;
  return TEMP_FAILURE_RETRY(recv(socket_.get(), &token, 1, 0)) == 1;
}

/// Errors are ignored: the recorder may be gone while its chunks are still to be read.
void RingReader::release_chunk() const {
  TEMP_FAILURE_RETRY(send(socket_.get(), "", 1, MSG_NOSIGNAL));
}

bool RingReader::read(ChunkDecoder& decoder, const EventSink& sink) {
  TEMP_FAILURE_RETRY(send(socket_.get(), &memory_id_, sizeof memory_id_, MSG_NOSIGNAL));
  for (size_t index = 0; !sink.satisfied(); index = (index + 1) % kRingChunkCount) {
    const RingChunk& chunk = ring_->chunks[index];
    if (!wait_for_chunk()) return decode_chunk(decoder, chunk, open_access_bytes(*ring_, chunk));
    const bool intact = decode_chunk(decoder, chunk, chunk.access_bytes);
    release_chunk();
    if (!intact) return false;
  }
  return true;
}

void RingReader::drain() {
  while (wait_for_chunk()) release_chunk();
}

void RingReader::hang_up() const { shutdown(socket_.get(), SHUT_RDWR); }

ExitStatus RingReader::status() const {
  // A recorder notes every other ending in the ring.
  if ((flags() & (kRingFinished | kRingInExec)) == 0) return {.signal = SIGKILL};
  return {ring_->exit_code, ring_->signal};
}

}  // namespace refprof
