// A pipe that keeps a child waiting for its input for as long as a test needs.
#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/file.h"

namespace refprof {

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("cannot make a pipe");
    reader = File(Descriptor(ends[0]), "pipe");
    writer = File(Descriptor(ends[1]), "pipe");
  }

  void wait_until_read() const {
    for (int unread = 0; ioctl(reader.descriptor(), FIONREAD, &unread) == 0 && unread > 0;) {
      usleep(1000);
    }
  }
  void end_input() { writer = File(Descriptor(), "pipe"); }

  File reader{Descriptor(), ""};
  File writer{Descriptor(), ""};
};

}  // namespace refprof
