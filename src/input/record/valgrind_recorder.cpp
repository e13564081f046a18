// Records with the Valgrind tool: starts it, reads a ring for each process that
// connects, and diagnoses the end.
#include <csignal>
#include <fstream>

#include "base/error.h"
#include "input/record/recorders.h"
#include "input/record/ring_reader.h"
#include "input/record/valgrind_diagnosis.h"
#include "input/record/valgrind_run.h"

namespace refprof {
namespace {

RecorderOutcome read_ring(RingReader& ring, const RecordOptions& options,
                          const std::vector<std::string>& command, EventSink& sink) {
  sink.on_event(RunStart{command, options.detail.stack, options.detail.values, "valgrind"});
  ChunkDecoder decoder(sink, options.regions.obeys_annotations());
  const bool intact = ring.read(decoder, sink);
  return {.regions = options.regions,
          .ring_damaged = !intact,
          .missed_start = decoder.awaits_annotation(),
          .unreadable_modules = decoder.unreadable_modules()};
}

[[noreturn]] void fail_to_start(const RecordOptions& options, const ExitStatus& status,
                                const ValgrindRun& run) {
  fail("{}: {}", options.command.arguments[0], why_not_started(status, run.log()));
}

/// Returns a process's command line without the recorder and its options. The process must be
/// waiting for its ring.
std::vector<std::string> command_of(pid_t process) {
  std::ifstream file(fmt::format("/proc/{}/cmdline", process));
  std::vector<std::string> words;
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  if (words.size() < 2) return {"unknown"};
  words.erase(words.begin(),
              std::find_if(words.begin() + 1, words.end() - 1,
                           [](const std::string& it) { return !it.starts_with("--"); }));
  return words;
}

class ValgrindImage final : public FollowedImage {
 public:
  ValgrindImage(Descriptor socket, const RecordOptions& options, const ValgrindRun& run,
                std::shared_future<ExitStatus> first_status, std::map<pid_t, int>& counts,
                const std::string& note)
      : ring_(std::move(socket)),
        options_(options),
        run_(run),
        note_(note),
        first_status_(std::move(first_status)),
        ordinal_(++counts[process_id()]),
        command_(command_of(process_id())) {}

  pid_t process_id() const override { return ring_.process_id(); }
  int ordinal() const override { return ordinal_; }
  const std::vector<std::string>& command() const override { return command_; }
  bool began_in_fork() const override { return (ring_.flags() & kRingIsForkedChild) != 0; }
  bool ended_in_exec() const override { return (ring_.flags() & kRingExecIsFollowed) != 0; }

  TraceEnd play(const TraceDetail& /*detail*/, EventSink& sink) override {
    RecorderOutcome outcome = read_ring(ring_, options_, command_, sink);
    ring_.drain();
    outcome.flags = ring_.flags();
    outcome.is_followed = true;
    const bool is_first = process_id() == run_.process_id() && !ended_in_exec();
    outcome.status = is_first ? first_status_.get() : ring_.status();
    outcome.was_left = !is_first && is_left_;
    return diagnose_valgrind(outcome, lines_of_process(run_.log(), process_id()), note_);
  }

  void leave() override {
    is_left_ = true;
    ring_.hang_up();
  }

 private:
  RingReader ring_;
  const RecordOptions& options_;
  const ValgrindRun& run_;
  const std::string& note_;
  std::shared_future<ExitStatus> first_status_;
  int ordinal_;
  std::vector<std::string> command_;
  std::atomic<bool> is_left_ = false;
};

}  // namespace

TraceEnd record_with_valgrind(const RecordOptions& options, EventSink& sink,
                              const std::string& note) {
  ValgrindRun run(options, false);
  Descriptor socket = run.next_connection();
  if (!socket) fail_to_start(options, run.wait(), run);
  RingReader ring(std::move(socket));
  RecorderOutcome outcome = read_ring(ring, options, options.command.arguments, sink);
  ring.hang_up();
  outcome.status = run.wait();
  outcome.flags = ring.flags();
  return diagnose_valgrind(outcome, run.log(), note);
}

ExitStatus record_family_with_valgrind(const RecordOptions& options, const FamilyReceiver& receiver,
                                       const std::string& note) {
  ValgrindRun run(options, true);
  const std::shared_future<ExitStatus> status = std::async(std::launch::async, [&] {
    const ExitStatus ended = run.wait();
    if (run.has_survivors()) receiver.on_waiting();
    return ended;
  });
  std::map<pid_t, int> counts;
  Receptions receptions(receiver);
  while (Descriptor socket = run.next_connection()) {
    receptions.attempt([&] {
      receptions.add(
          std::make_shared<ValgrindImage>(std::move(socket), options, run, status, counts, note));
    });
  }
  if (run.was_interrupted()) receptions.leave_all();
  receptions.finish();
  if (counts.empty()) fail_to_start(options, status.get(), run);
  return status.get();
}

}  // namespace refprof
