// Turns the annotations of a program's own allocators into allocations and frees.
#pragma once

#include <map>

#include "input/trace/event.h"

namespace refprof {

class PoolObjects {
 public:
  /// `request` is its number and its four arguments. Returns whether it made an object.
  bool obey(std::span<const uint64_t> request, uint32_t call_stack, EventSink& sink);
  /// For a forked child.
  void repeat_as_inherited(EventSink& sink) const;

 private:
  struct Pool {
    /// It stays when the name changes, and tells objects with one start apart in the trace.
    uint32_t number = 0;
    /// The end of an object frees the MALLOCLIKE blocks inside it.
    bool frees_blocks = false;
    /// By their starts.
    std::map<uint64_t, Allocation> objects;
  };

  Pool& pool_named(uint64_t name);
  void end_object(Pool& pool, uint64_t start, bool keeps_inner);
  void free_object(Pool& pool, uint64_t start, bool keeps_inner);
  void free_blocks_within(const Pool& pool, uint64_t start, uint64_t end);
  void change_object(Pool& pool, uint64_t old_start, uint64_t start, uint64_t size_bytes);
  void trim(Pool& pool, uint64_t start, uint64_t size_bytes);
  void destroy(uint64_t name, bool keeps_inner);

  /// MALLOCLIKE blocks are in the pool with the name 0.
  std::map<uint64_t, Pool> pools_;
  uint32_t pool_count_ = 0;
  /// That of the request which is being obeyed.
  EventSink* sink_ = nullptr;
};

}  // namespace refprof
