// The program is refprof's own child, as it would be a shell's. It waits before its exec until the
// supervisor traces it.
#include "input/record/native_run.h"

#include <absl/strings/str_split.h>
#include <poll.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/programs.h"

namespace refprof {
namespace {

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_with_errno("cannot create the recorder's socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

native::Order order_for(const RecordOptions& options, bool follows_children) {
  const RegionOptions& regions = options.regions;
  native::Order order{
      .process = options.attachment ? options.attachment->process : 0,
      .attaches = options.attachment.has_value(),
      .follows_children = follows_children,
      .choices = {options.detail.stack, options.detail.values, options.detail.registers,
                  regions.obeys_annotations(), !regions.inside.empty()},
      .duration_ms =
          options.attachment ? static_cast<uint64_t>(options.attachment->duration.count()) : 0};
  for (const auto& [role, name] :
       {std::pair(kStartAt, regions.start_at), std::pair(kStopAt, regions.stop_at),
        std::pair(kInside, regions.inside)}) {
    auto& place = order.region_functions[role];
    if (name.size() >= place.size())
      fail("a function's name has at most {} bytes", place.size() - 1);
    name.copy(place.data(), name.size());
  }
  return order;
}

}  // namespace

NativeRun::NativeRun(const RecordOptions& options, bool follows_children) {
  native::Order order = order_for(options, follows_children);
  if (!options.attachment) check_program(options.command);
  find_libexec_file("agent");
  {
    auto [own, other] = socket_pair();
    socket_ = std::move(own);
    // A library that is preloaded for the program is not meant for the supervisor.
    supervisor_.emplace(Command{.arguments = {find_libexec_file("supervisor")},
                                .environment = {{"LD_PRELOAD", ""}},
                                .descriptors = {{native::kSupervisorSocket, other.get()}}});
  }
  if (!options.attachment) {
    start_program(options.command, order);
    return;
  }
  // A reader that is stopped would stop the process too.
  on_terminal_stop_ = std::signal(SIGTSTP, SIG_IGN);
  process_id_ = order.process;
  send_message(socket_.get(), bytes_of(order));
  signals_.interrupt_instead(socket_.get());
}

void NativeRun::start_program(const Command& command, native::Order& order) {
  const std::string& name = command.arguments[0];
  const std::string file = name.find('/') != std::string::npos
                               ? name
                               : std::filesystem::absolute(find_program(command)).string();
  auto gate = socket_pair();
  const pid_t supervisor = supervisor_->id();
  program_.emplace(command, file, [&] {
    prctl(PR_SET_PTRACER, supervisor);
    // Without random addresses, two recordings are alike.
    personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
    close(gate.first.get());
    char go = 0;
    if (write(gate.second.get(), &go, 1) != 1 ||
        TEMP_FAILURE_RETRY(read(gate.second.get(), &go, 1)) != 1)
      _exit(127);
  });
  gate.second = Descriptor();
  order.process = process_id_ = program_->id();
  receive_message(gate.first.get(), 1);
  send_message(socket_.get(), bytes_of(order));
  try {
    if (!next_notice()) throw NativeRefusal("its supervisor has failed");
  } catch (const Error&) {
    kill(process_id_, SIGKILL);
    throw;
  }
  send_message(gate.first.get(), "g");
  signals_.relay_to(process_id_);
}

NativeRun::~NativeRun() {
  shutdown(socket_.get(), SHUT_RDWR);
  if (!program_) std::signal(SIGTSTP, on_terminal_stop_);
}

std::optional<ImageNotice> NativeRun::next_notice() {
  std::optional<SocketMessage> message =
      receive_message(socket_.get(), sizeof(native::Notice) + native::kMaxNoticeText);
  if (!message || message->bytes.size() < sizeof(native::Notice)) return std::nullopt;
  const auto notice = load<native::Notice>(message->bytes.data());
  std::string text = message->bytes.substr(sizeof notice);
  if (notice.kind == native::Notice::kRefused) throw NativeRefusal(text);
  if (text.ends_with('\0')) text.pop_back();
  return ImageNotice{notice, absl::StrSplit(text, '\0'), std::move(message->descriptor)};
}

std::optional<ImageNotice> NativeRun::next_image() {
  std::optional<ImageNotice> notice = next_notice();
  if (!notice && !has_image_) {
    if (!program_)
      throw NativeRefusal(was_interrupted() ? "refprof was interrupted" : "it has ended");
    throw NativeRefusal(fmt::format("it did not start, and ended with {}", wait().describe()));
  }
  has_image_ = true;
  return notice;
}

ExitStatus NativeRun::wait() {
  if (!program_) return {};
  const ExitStatus status = program_->wait();
  signals_.interrupt_instead(socket_.get());
  return status;
}

bool NativeRun::has_survivors() const {
  pollfd supervisor{.fd = socket_.get(), .events = POLLRDHUP};
  return program_ && poll(&supervisor, 1, 1000) == 0;
}

}  // namespace refprof
