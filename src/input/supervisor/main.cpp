// The supervisor's program. refprof starts it, and sends it an Order.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "base/bytes.h"
#include "base/error.h"
#include "input/supervisor/supervisor.h"

int main() {
  using namespace refprof;
  using namespace refprof::native;
  const std::optional<SocketMessage> message = receive_message(kSupervisorSocket, sizeof(Order));
  if (!message || message->bytes.size() != sizeof(Order)) {
    std::fputs("This program is a part of refprof, which starts it.\n", stderr);
    return 2;
  }
  // No signal from the terminal may stop it, and it must keep none of the program's pipes open.
  setsid();
  closefrom(kSupervisorSocket + 1);
  const int nothing = open("/dev/null", O_RDWR);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, standard);
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    Supervisor supervisor(load<Order>(message->bytes.data()));
    supervisor.run();
    _exit(0);
  } catch (const Error& error) {
    send_message(kSupervisorSocket, std::string(bytes_of(Notice{Notice::kRefused})) + error.what());
    _exit(2);
  }
}
