// Builds Valgrind's command line, and receives the processes' sockets over the meeting socket.
#include "input/record/valgrind_run.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/error.h"
#include "base/programs.h"

namespace refprof {
namespace {

constexpr int kMaxLiveThreads = 4096;
constexpr rlim_t kMaxMainStackBytes = rlim_t{1} << 30;

/// By itself Valgrind grants at most 16 MB, whatever `ulimit -s` says.
rlim_t main_stack_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  return std::min(limit.rlim_cur, kMaxMainStackBytes);
}

/// Gives the child a copy, whose number is above all that the program is given.
Descriptor hand_over(int descriptor, Command& command) {
  const int highest = command.descriptors.empty() ? 0 : command.descriptors.rbegin()->first;
  Descriptor copy(fcntl(descriptor, F_DUPFD_CLOEXEC, std::max(highest, STDERR_FILENO) + 1));
  if (!copy) fail_with_errno("cannot pass a descriptor to the recorder");
  command.descriptors[copy.get()] = copy.get();
  return copy;
}

std::vector<std::string> recorder_options(const RecordOptions& options, bool follows_children) {
  const auto flag = [](const char* name, bool is_set) {
    return fmt::format("--{}={}", name, is_set ? "yes" : "no");
  };
  std::vector<std::string> words{"--tool=refprof",
                                 "--command-line-only=yes",
                                 "--vgdb=no",
                                 "--quiet",
                                 "--sigill-diagnostics=yes",
                                 fmt::format("--max-threads={}", kMaxLiveThreads),
                                 fmt::format("--main-stacksize={}", main_stack_bytes()),
                                 flag("child-silent-after-fork", !follows_children),
                                 flag("follow-children", follows_children),
                                 flag("keep-stack", options.detail.stack),
                                 flag("keep-values", options.detail.values),
                                 flag("keep-registers", options.detail.registers),
                                 flag("region-annotations", options.regions.obeys_annotations())};
  for (const auto& [name, function] : {std::pair("start-at", options.regions.start_at),
                                       std::pair("stop-at", options.regions.stop_at),
                                       std::pair("inside", options.regions.inside)}) {
    if (!function.empty()) words.push_back(fmt::format("--{}={}", name, function));
  }
  return words;
}

}  // namespace

ValgrindRun::ValgrindRun(const RecordOptions& options, bool follows_children) {
  check_program(options.command);
  // Valgrind repeats the search, which keeps argv[0] as it was given, but has no default PATH.
  const std::string& name = options.command.arguments[0];
  const std::string program = name.find('/') != std::string::npos || path_variable(options.command)
                                  ? name
                                  : find_program(options.command).string();
  const std::string recorder = find_libexec_file("recorder");
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_with_errno("cannot create the recorder's socket");
  }
  meeting_ = Descriptor(ends[0]);

  Command command = options.command;
  const Descriptor meeting = hand_over(Descriptor(ends[1]).get(), command);
  const Descriptor log = hand_over(log_.descriptor(), command);
  std::vector<std::string>& words = command.arguments = recorder_options(options, follows_children);
  words.insert(words.begin(), recorder);
  words.insert(words.end(), {fmt::format("--meeting-fd={}", meeting.get()),
                             fmt::format("--log-fd={}", log.get()),
                             fmt::format("--own-log-fd={}", log.get()), "--", program});
  words.insert(words.end(), options.command.arguments.begin() + 1, options.command.arguments.end());
  // Valgrind's core insists on this variable, and hides it from the program.
  command.environment["VALGRIND_LAUNCHER"] = recorder;
  signals_.relay_to(process_.emplace(command).id());
}

/// A recorder that has asked for a ring waits until its request is dropped.
ValgrindRun::~ValgrindRun() {
  shutdown(meeting_.get(), SHUT_RDWR);
  while (next_connection()) continue;
}

Descriptor ValgrindRun::next_connection() {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  for (;;) {
    msghdr message{.msg_iov = &data,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
    if (TEMP_FAILURE_RETRY(recvmsg(meeting_.get(), &message, MSG_CMSG_CLOEXEC)) <= 0) {
      return Descriptor();
    }
    // With no descriptor to spare here, that process runs unrecorded.
    const cmsghdr* header = CMSG_FIRSTHDR(&message);
    if (header != nullptr) return Descriptor(load<int>(CMSG_DATA(header)));
  }
}

ExitStatus ValgrindRun::wait() {
  const ExitStatus status = process_->wait();
  signals_.interrupt_instead(meeting_.get());
  return status;
}

bool ValgrindRun::has_survivors() const {
  pollfd meeting{.fd = meeting_.get(), .events = POLLRDHUP};
  return poll(&meeting, 1, 1000) == 0;
}

std::string ValgrindRun::log() const {
  // Opened anew, because the recorders share the descriptor's position.
  return read_file(fmt::format("/proc/self/fd/{}", log_.descriptor()));
}

}  // namespace refprof
