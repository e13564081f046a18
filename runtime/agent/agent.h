// The agent is the native recorder's code inside the program. The copy of the program's code calls
// it for all but plain accesses. No signal handler runs while it does. These are its parts.
#pragma once

#include <initializer_list>

#include "abi/agent_calls.h"

namespace refprof::native {

template <typename T>
T& at(uint64_t address) {
  return *reinterpret_cast<T*>(address);
}

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

/// Whether the process has ever had two threads.
inline bool has_had_company(const ThreadState& thread) { return thread.shared->slot_count > 2; }

// entry.cpp

/// Gives 0 if the word cannot be read. A fault costs a thread that blocks SIGSEGV its handler, so
/// this is only for memory that was readable before.
extern "C" uint64_t refprof_guarded_load(uint64_t address);

// requests.cpp

uint64_t system_call(uint64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                     uint64_t e = 0, uint64_t f = 0);
void sleep_on(std::atomic<uint32_t>& futex, uint32_t value, long microseconds);
/// Wakes the owner of a futex that is 1 while it sleeps.
void wake(std::atomic<uint32_t>& sleeps);
/// Returns 0 if the supervisor is gone.
uint64_t ask(ThreadState& thread, Request request, uint64_t a = 0, uint64_t b = 0, uint64_t c = 0);

// log.cpp

enum class Ordering : uint8_t { before_next_ticket, by_ticket };

/// Each record also announces the accesses so far. `rest` follows `words`.
void log(ThreadState& thread, RecordKind kind, Ordering ordering,
         std::initializer_list<uint64_t> words, const uint64_t* rest = nullptr,
         uint64_t rest_words = 0);
void announce_accesses(ThreadState& thread);
/// Sets the cursor and the limit for some more accesses, which are kept or else discarded.
void begin_step(ThreadState& thread, bool records);
void add_access(ThreadState& thread, uint32_t point, uint64_t address);

// switching.cpp

/// Turns the thread's recording on or off, as the region and the bursts now have it.
void follow_schedule(ThreadState& thread);
/// Counts a step's accesses towards the burst and the samples.
void end_step(ThreadState& thread, uint64_t pc);
/// Prepares the program for running natively, and tells whether it can.
bool can_run_natively(ThreadState& thread);
/// Makes each thread in the copy call the agent soon.
void alert_threads(const ThreadState& thread);
bool should_leave(ThreadState& thread);
void leave_to(ThreadState& thread, uint64_t pc);
/// Goes on in the copy, in the variant that suits the thread.
void look_up(ThreadState& thread, uint64_t pc);
void watch_stack(ThreadState& thread);
inline Variant variant_of(const ThreadState& thread) {
  return thread.call.stack_pointer != 0 ? kInAllocator : kInProgram;
}

// call_stacks.cpp

/// A word of the program's stack, or 0 if it cannot be read.
uint64_t stack_word(ThreadState& thread, uint64_t address);
/// Returns the hash by which the reader knows the call stack.
uint64_t note_call_stack(ThreadState& thread, Frame innermost);
void log_sample(ThreadState& thread, uint64_t pc, uint64_t accesses);

// heap_calls.cpp

void enter_allocator(ThreadState& thread, const AllocatorFunction& function);
/// The stack pointer has risen above the call, by a return or otherwise.
void leave_allocator(ThreadState& thread);

// hooks.cpp

void run_hook(ThreadState& thread, const HookSite& site);
/// Ends the call of the function of --inside if the stack no longer has it.
void check_inside(ThreadState& thread);

// system_calls.cpp

/// Returns false if the thread must not make the call while it is recorded.
bool before_system_call(ThreadState& thread);
void after_system_call(ThreadState& thread);

// wide_accesses.cpp

void add_wide_accesses(ThreadState& thread, const WideSite& site);

}  // namespace refprof::native
