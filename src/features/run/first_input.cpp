// Copies a page at a time into a pipe of one page, and takes it from the source once it is read.
#include "features/run/first_input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/error.h"

namespace refprof {

FirstInput::FirstInput() {
  struct stat status {};
  fstat(source_.descriptor(), &status);
  if (S_ISREG(status.st_mode)) start_ = lseek(source_.descriptor(), 0, SEEK_CUR);
  if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)) return;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("cannot make a pipe");
  program_end_ = Descriptor(ends[0]);
  own_end_ = Descriptor(ends[1]);
  fcntl(own_end_.get(), F_SETPIPE_SZ, PIPE_BUF);
  stop_event_ = Descriptor(eventfd(0, EFD_CLOEXEC));
  thread_ = std::thread([this, is_socket = S_ISSOCK(status.st_mode)] {
    try {
      pass_on(is_socket);
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
    own_end_ = Descriptor();
  });
}

int FirstInput::descriptor() const {
  return program_end_ ? program_end_.get() : source_.descriptor();
}

void FirstInput::pass_on(bool is_socket) {
  const auto await = [&](int descriptor, int16_t event) {
    std::array<pollfd, 2> watched{{{descriptor, event}, {stop_event_.get(), POLLIN}}};
    TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), -1));
    return watched[1].revents == 0;
  };
  const auto unread_bytes = [&] {
    int bytes = 0;
    ioctl(program_end_.get(), FIONREAD, &bytes);
    return bytes;
  };
  std::array<char, PIPE_BUF> page{};
  while (await(source_.descriptor(), POLLIN)) {
    ssize_t offered = is_socket ? recv(source_.descriptor(), page.data(), page.size(), MSG_PEEK)
                                : tee(source_.descriptor(), own_end_.get(), page.size(), 0);
    if (offered > 0 && is_socket) offered = write(own_end_.get(), page.data(), offered);
    if (offered <= 0) return;
    // If the program has made its pipe larger, room in it does not mean that the page is read.
    while (await(own_end_.get(), POLLOUT) && unread_bytes() > 0) usleep(1000);
    kept_.write(source_.read(offered - unread_bytes()));
  }
}

void FirstInput::stop() {
  if (!thread_.joinable()) return;
  eventfd_write(stop_event_.get(), 1);
  thread_.join();
}

ReplayedInput FirstInput::replayed() {
  stop();
  if (failure_) std::rethrow_exception(failure_);
  return start_ >= 0 ? ReplayedInput(std::move(source_), start_)
                     : ReplayedInput(std::move(kept_), 0);
}

}  // namespace refprof
