// The two recorders behind record.h, and what they have in common.
#pragma once

#include <future>
#include <list>

#include "input/record/record.h"

namespace refprof {

// These throw NativeRefusal before they deliver anything.
TraceEnd record_natively(const RecordOptions& options, EventSink& sink,
                         const std::function<void()>& on_start);
ExitStatus record_family_natively(const RecordOptions& options, const FamilyReceiver& receiver);

/// `note` is a warning for each trace, unless it is empty.
TraceEnd record_with_valgrind(const RecordOptions& options, EventSink& sink,
                              const std::string& note);
ExitStatus record_family_with_valgrind(const RecordOptions& options, const FamilyReceiver& receiver,
                                       const std::string& note);

class FollowedImage : public Image {
 public:
  /// The process runs on, unrecorded. Any thread may call this.
  virtual void leave() = 0;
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

}  // namespace refprof
