// Wraps mmap, and sendmsg and recvmsg with SCM_RIGHTS.
#include "base/shared_file.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/bytes.h"
#include "base/error.h"

namespace refprof {

SharedFile::SharedFile(Descriptor file, uint64_t size_bytes)
    : file_(std::move(file)),
      size_bytes_(size_bytes),
      start_(static_cast<char*>(mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE,
                                     MAP_SHARED | MAP_NORESERVE, file_.get(), 0))) {
  if (start_ == MAP_FAILED) fail_with_errno("cannot map the recorder's memory");
  madvise(start_, size_bytes, MADV_DONTDUMP);
}

SharedFile::~SharedFile() { munmap(start_, size_bytes_); }

bool send_message(int socket, std::string_view bytes, int descriptor) {
  iovec data{const_cast<char*>(bytes.data()), bytes.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  if (descriptor >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) >= 0;
}

std::optional<SocketMessage> receive_message(int socket, size_t most_bytes) {
  std::string bytes(most_bytes, '\0');
  iovec data{bytes.data(), bytes.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
  if (size <= 0) return std::nullopt;
  bytes.resize(size);
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  return SocketMessage{std::move(bytes),
                       Descriptor(header != nullptr ? load<int>(CMSG_DATA(header)) : -1)};
}

}  // namespace refprof
