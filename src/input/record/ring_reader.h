// The reading end of a recorder's ring. Once it is destroyed, the recorder does not wait for it.
#pragma once

#include <sys/shm.h>

#include <cstdint>
#include <memory>

#include "abi/ring_format.h"
#include "base/file.h"
#include "input/record/chunk_decoder.h"

namespace refprof {

class RingReader {
 public:
  /// Creates a ring for the recorder at the other end of the socket.
  explicit RingReader(Descriptor socket);

  /// Lets the recorder start, and decodes chunks until it is gone or the sink is satisfied. False
  /// if a chunk is damaged.
  [[nodiscard]] bool read(ChunkDecoder& decoder, const EventSink& sink);
  /// Drops chunks until the recorder is gone.
  void drain();
  /// Makes `read` end as if the recorder were gone. Any thread may call it.
  void hang_up() const;

  pid_t process_id() const { return process_id_; }
  /// A set of RingFlag.
  uint64_t flags() const { return ring_->flags; }
  /// How the process ended, as far as the recorder knows.
  ExitStatus status() const;

 private:
  bool wait_for_chunk() const;
  void release_chunk() const;

  Descriptor socket_;
  pid_t process_id_ = 0;
  int memory_id_;
  std::unique_ptr<const Ring, int (*)(const void*)> ring_{nullptr, shmdt};
};

}  // namespace refprof
