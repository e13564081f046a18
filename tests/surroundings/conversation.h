// Lets a test talk to a command while it runs.
#pragma once

#include <unistd.h>

#include "cli/pipe.h"
#include "support/workspace.h"

namespace refprof {

/// A running command whose input is held open, and whose output and errors come as one text.
class Conversation {
 public:
  explicit Conversation(Command command) {
    command.descriptors = {{STDIN_FILENO, input_.reader.descriptor()},
                           {STDOUT_FILENO, output_.writer.descriptor()},
                           {STDERR_FILENO, output_.writer.descriptor()}};
    process_.emplace(command);
    output_.end_input();
  }
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation() { end_input(); }

  /// Returns the line that has the text, or nothing once all writers are gone.
  std::string wait_for(const std::string& wanted) {
    std::string line;
    for (std::string next; !(next = output_.reader.read(1)).empty();) {
      line += next;
      if (next != "\n") continue;
      if (line.find(wanted) != std::string::npos) return line;
      line.clear();
    }
    return "";
  }
  std::string rest() { return output_.reader.read_to_end(); }
  void end_input() { input_.end_input(); }
  Process& process() { return *process_; }

 private:
  Pipe input_;
  Pipe output_;
  std::optional<Process> process_;
};

}  // namespace refprof
