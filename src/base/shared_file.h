// A file in memory that several processes map, and the passing of its descriptor over a socket.
#pragma once

#include <optional>

#include "base/file.h"

namespace refprof {

/// Maps all of a file for reading and writing. Only the pages that are touched take memory.
class SharedFile {
 public:
  SharedFile(Descriptor file, uint64_t size_bytes);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  template <typename T>
  T* at(uint64_t offset) const {
    return reinterpret_cast<T*>(start_ + offset);
  }
  int descriptor() const { return file_.get(); }

 private:
  Descriptor file_;
  uint64_t size_bytes_;
  char* start_;
};

struct SocketMessage {
  std::string bytes;
  Descriptor descriptor;
};

/// `descriptor` is -1 for none. Returns false if the other end is closed.
bool send_message(int socket, std::string_view bytes, int descriptor = -1);
/// Nothing once the other end is closed.
std::optional<SocketMessage> receive_message(int socket, size_t most_bytes);

}  // namespace refprof
