// A circular list through its items' `previous` and `next`. All zeros is an empty one.
#pragma once

namespace refprof::pools {

template <typename Item>
class Ring {
 public:
  /// Null if it is empty.
  Item* front() const { return front_; }
  void rotate() { front_ = front_->next; }

  void push_back(Item* item) {
    if (front_ == nullptr) {
      front_ = item->previous = item->next = item;
      return;
    }
    item->next = front_;
    item->previous = front_->previous;
    front_->previous = item->previous->next = item;
  }

  void remove(Item* item) {
    item->previous->next = item->next;
    item->next->previous = item->previous;
    if (front_ == item) front_ = item->next == item ? nullptr : item->next;
  }

 private:
  Item* front_;
};

}  // namespace refprof::pools
