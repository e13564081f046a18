// Records with the native recorder: reads the logs of each image that the supervisor announces.
#include <condition_variable>

#include "input/record/diagnosis.h"
#include "input/record/huge_page_watch.h"
#include "input/record/log_merger.h"
#include "input/record/native_run.h"
#include "input/record/recorders.h"

namespace refprof {
namespace {

/// Hands each forked child what its parent knew at the fork.
class Inheritances {
 public:
  void bequeath(uint64_t child, const Heritage& heritage) {
    const std::lock_guard guard(mutex_);
    waiting_[child] = heritage;
    changed_.notify_all();
  }
  void end(uint32_t image) {
    const std::lock_guard guard(mutex_);
    ended_.insert(image);
    changed_.notify_all();
  }
  /// Nothing if the parent was not read that far.
  std::optional<Heritage> take(uint32_t parent, uint32_t child) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return waiting_.contains(child) || ended_.contains(parent); });
    auto found = waiting_.extract(child);
    return found ? std::optional(std::move(found.mapped())) : std::nullopt;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<uint64_t, Heritage> waiting_;
  /// An image with no parent has the parent 0.
  std::set<uint32_t> ended_{0};
};

/// Once it is destroyed, the process does not wait for it.
class NativeImage final : public FollowedImage {
 public:
  /// `family` is null unless children are followed. `first_status` waits for the first process.
  NativeImage(ImageNotice notice, const RecordOptions& options, const NativeRun& run,
              std::function<ExitStatus()> first_status, Inheritances* family, int ordinal)
      : notice_(std::move(notice)),
        file_(std::move(notice_.memory), native::kFileBytes),
        options_(options),
        run_(run),
        first_status_(std::move(first_status)),
        family_(family),
        ordinal_(ordinal) {
    if (notice_.image == 1) notice_.command = command_line_of(options);
  }
  ~NativeImage() override {
    shared_.reader_wants_end = true;
    if (family_ != nullptr) family_->end(notice_.image);
  }

  pid_t process_id() const override { return notice_.process; }
  int ordinal() const override { return ordinal_; }
  const std::vector<std::string>& command() const override { return notice_.command; }
  bool began_in_fork() const override { return (shared_.flags & kRingIsForkedChild) != 0; }
  bool ended_in_exec() const override { return (shared_.flags & kRingExecIsFollowed) != 0; }
  bool can_pause() const override { return true; }
  void leave() override { shared_.reader_wants_end = true; }

  TraceEnd play(const TraceDetail& /*detail*/, EventSink& sink) override {
    ask_for_bursts(sink);
    sink.on_event(RunStart{command(), options_.detail.stack, options_.detail.values, "native"});
    LogDecoder::Family family;
    if (family_ != nullptr) {
      family = {std::bind_front(&Inheritances::bequeath, family_),
                family_->take(notice_.parent, notice_.image)};
    }
    // A process must stay traced for its children to be followed.
    LogDecoder decoder(sink, options_.detail.values, std::move(family), [&] {
      ask_for_bursts(sink);
      return family_ != nullptr || !sink.satisfied();
    });
    LogMerger logs(file_, decoder);
    HugePageWatch huge_pages(process_id());
    do {
      ask_for_bursts(sink);
      if (options_.detail.huge_pages) huge_pages.look_if_due();
    } while (logs.advance());
    const bool is_satisfied = !decoder.wants_more();
    leave();
    TraceEnd end = diagnose_end(decoder, logs.is_damaged(), is_satisfied);
    if (options_.detail.huge_pages) end.huge_pages = huge_pages.mappings();
    return end;
  }

 private:
  void ask_for_bursts(const EventSink& sink) {
    constexpr BurstPlan kNextToNothing{1e-6, 1};
    const BurstPlan plan = sink.satisfied() ? kNextToNothing : sink.bursts();
    // The program reads these all the time, so they are written only when they change.
    if (plan.percent == shared_.burst_percent && plan.accesses == shared_.burst_accesses) return;
    shared_.burst_accesses = plan.accesses;
    shared_.burst_percent = plan.percent;
    shared_.has_bursts = plan.percent < 100;
  }

  TraceEnd diagnose_end(const LogDecoder& decoder, bool is_damaged, bool is_satisfied) {
    const bool is_attached = options_.attachment.has_value();
    const bool is_first = process_id() == run_.process_id() && !ended_in_exec() && !is_attached;
    RecorderOutcome outcome{
        .regions = options_.regions,
        .status = is_first ? first_status_() : ExitStatus::from_wait(shared_.wait_status),
        .flags = shared_.flags | (decoder.has_pool_objects() ? kRingFoundAllocator : 0),
        .ring_damaged = is_damaged,
        .is_followed = family_ != nullptr,
        .unreadable_modules = decoder.unreadable_modules()};
    outcome.missed_start = options_.regions.obeys_annotations() && !shared_.is_started &&
                           !outcome.has(kRingRanAnnotation);
    const bool was_let_go =
        outcome.has(kRingWasReleased) && shared_.obstacle == native::Obstacle::none;
    // What had not been found when the sink was done may have come later.
    constexpr uint64_t kAllFound =
        kRingFoundAllocator | kRingEnteredFunction * ((1 << kRegionRoleCount) - 1);
    if (is_satisfied) outcome.flags |= kRingFinished | kAllFound;
    if (was_let_go && is_attached) outcome.flags |= kRingFinished;
    outcome.was_left = was_let_go && !is_first;
    return diagnose_native(outcome, shared_.obstacle, is_attached && notice_.image == 1);
  }

  ImageNotice notice_;
  SharedFile file_;
  native::Shared& shared_ = *file_.at<native::Shared>(native::kSharedOffset);
  const RecordOptions& options_;
  const NativeRun& run_;
  std::function<ExitStatus()> first_status_;
  Inheritances* family_;
  int ordinal_;
};

}  // namespace

TraceEnd record_natively(const RecordOptions& options, EventSink& sink,
                         const std::function<void()>& on_start) {
  NativeRun run(options, false);
  NativeImage image(
      *run.next_image(), options, run, [&] { return run.wait(); }, nullptr, 1);
  on_start();
  return image.play(options.detail, sink);
}

ExitStatus record_family_natively(const RecordOptions& options, const FamilyReceiver& receiver) {
  NativeRun run(options, true);
  std::optional<ImageNotice> notice = run.next_image();
  const std::shared_future<ExitStatus> status = std::async(std::launch::async, [&] {
    const ExitStatus ended = run.wait();
    if (run.has_survivors()) receiver.on_waiting();
    return ended;
  });
  std::map<pid_t, int> counts;
  Inheritances inheritances;
  Receptions receptions(receiver);
  while (notice) {
    const int ordinal = ++counts[notice->process];
    receptions.attempt([&] {
      receptions.add(std::make_shared<NativeImage>(
          std::move(*notice), options, run, [status] { return status.get(); }, &inheritances,
          ordinal));
    });
    notice.reset();
    receptions.attempt([&] { notice = run.next_image(); });
  }
  receptions.finish();
  return status.get();
}

}  // namespace refprof
