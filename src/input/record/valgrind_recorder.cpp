// Implements record.h with the Valgrind tool: starts it, reads a ring for each process that
// connects, and diagnoses the end.
#include <csignal>
#include <fstream>
#include <future>
#include <list>

#include "base/error.h"
#include "input/record/record.h"
#include "input/record/ring_reader.h"
#include "input/record/valgrind_diagnosis.h"
#include "input/record/valgrind_run.h"

namespace refprof {
namespace {

RecorderOutcome read_ring(RingReader& ring, const RecordOptions& options,
                          const std::vector<std::string>& command, EventSink& sink) {
  sink.on_event(RunStart{command, options.detail.stack, options.detail.values});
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

class FollowedImage final : public Image {
 public:
  FollowedImage(Descriptor socket, const RecordOptions& options, const ValgrindRun& run,
                std::shared_future<ExitStatus> first_status, std::map<pid_t, int>& counts)
      : ring_(std::move(socket)),
        options_(options),
        run_(run),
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
    outcome.valgrind_log = lines_of_process(run_.log(), process_id());
    return diagnose(outcome);
  }

  /// The process runs on, unrecorded.
  void leave() {
    is_left_ = true;
    ring_.hang_up();
  }

 private:
  RingReader ring_;
  const RecordOptions& options_;
  const ValgrindRun& run_;
  std::shared_future<ExitStatus> first_status_;
  int ordinal_;
  std::vector<std::string> command_;
  std::atomic<bool> is_left_ = false;
};

/// The images that are being received.
class Receptions {
 public:
  explicit Receptions(const FamilyReceiver& receiver) : receiver_(receiver) {}

  void add(std::shared_ptr<FollowedImage> image) {
    collect(std::chrono::seconds(0));
    running_.push_back({image, std::async(std::launch::async, [this, image]() mutable {
                          // The process must not wait for a receiver that has failed.
                          receiver_.on_image(std::exchange(image, nullptr));
                        })});
  }

  /// Runs the work, and keeps its error for the end.
  template <typename Work>
  void attempt(Work work) {
    try {
      work();
    } catch (const std::exception&) {
      if (!first_error_) first_error_ = std::current_exception();
    }
  }

  void leave_all() {
    for (const Reception& reception : running_) {
      if (const auto image = reception.image.lock()) image->leave();
    }
  }

  void finish() {
    while (!running_.empty()) collect(std::chrono::hours(1));
    if (first_error_) std::rethrow_exception(first_error_);
  }

 private:
  struct Reception {
    std::weak_ptr<FollowedImage> image;
    std::future<void> done;
  };

  void collect(std::chrono::seconds patience) {
    std::erase_if(running_, [&](Reception& reception) {
      if (reception.done.wait_for(patience) != std::future_status::ready) return false;
      attempt([&] { reception.done.get(); });
      return true;
    });
  }

  const FamilyReceiver& receiver_;
  std::list<Reception> running_;
  std::exception_ptr first_error_;
};

class LiveProgram final : public Source {
 public:
  LiveProgram(Command command, RegionOptions regions)
      : command_(std::move(command)), regions_(std::move(regions)) {}

  std::string name() const override { return shell_quote(command_.arguments); }
  bool is_live() const override { return true; }
  bool can_repeat() const override { return false; }
  TraceEnd play(const TraceDetail& detail, EventSink& sink) override {
    return record_program({command_, detail, regions_}, sink);
  }

 private:
  Command command_;
  RegionOptions regions_;
};

}  // namespace

std::shared_ptr<Source> live_program(Command command, RegionOptions regions) {
  return std::make_shared<LiveProgram>(std::move(command), std::move(regions));
}

TraceEnd record_program(const RecordOptions& options, EventSink& sink) {
  ValgrindRun run(options, false);
  Descriptor socket = run.next_connection();
  if (!socket) fail_to_start(options, run.wait(), run);
  RingReader ring(std::move(socket));
  RecorderOutcome outcome;
  try {
    outcome = read_ring(ring, options, options.command.arguments, sink);
  } catch (const RunTooLarge&) {
    kill(run.process_id(), SIGTERM);
    throw;
  }
  ring.hang_up();
  outcome.status = run.wait();
  outcome.flags = ring.flags();
  outcome.valgrind_log = run.log();
  return diagnose(outcome);
}

ExitStatus record_family(const RecordOptions& options, const FamilyReceiver& receiver) {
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
          std::make_shared<FollowedImage>(std::move(socket), options, run, status, counts));
    });
  }
  if (run.was_interrupted()) receptions.leave_all();
  receptions.finish();
  if (counts.empty()) fail_to_start(options, status.get(), run);
  return status.get();
}

}  // namespace refprof
