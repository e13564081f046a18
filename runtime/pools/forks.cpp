// The handlers that lock the heap before a fork, and unlock it in parent and child.
#include "pools/forks.h"

#include <sys/single_threaded.h>

#include "pools/loaded_module.h"
#include "pools/routing.h"
#include "pools/threads.h"

namespace refprof::pools {

// The recursive lock on glibc's list of streams. They are weak, as musl lacks them.
[[gnu::weak, gnu::visibility("default")]] void lock_streams() asm("_IO_list_lock");
[[gnu::weak, gnu::visibility("default")]] void unlock_streams() asm("_IO_list_unlock");
[[gnu::weak, gnu::visibility("default")]] void reset_streams_lock() asm("_IO_list_resetlock");

namespace {

constinit thread_local bool has_locked_for_fork = false;

void prepare_fork() {
  // A lone thread may fork in a signal handler, while it holds the heap's locks itself.
  has_locked_for_fork = __libc_single_threaded == 0;
  if (!has_locked_for_fork) return;
  // `fork` takes this lock after the handlers, and its holder may wait for a thread that allocates.
  lock_streams();
  heap.before_fork();
}

void resume_parent() {
  if (!has_locked_for_fork) return;
  heap.after_fork_in_parent();
  unlock_streams();
}

void resume_child() {
  routing.modules.after_fork_in_child();
  if (!has_locked_for_fork) return;
  heap.after_fork_in_child(this_thread.pools);
  forget_other_threads();
  reset_streams_lock();
}

}  // namespace

void register_fork_handlers() {
  using Handler = void();
  using Register = int(Handler * prepare, Handler * parent, Handler * child, void* module);
  // A library that stands in for this function, or for `dlsym`, is not ready yet.
  for (const LoadedModule& module : Namespace(*own_module())) {
    if (!module.defines("gnu_get_libc_version")) continue;
    const Word function = module.address_of(*module.definition("__register_atfork"));
    reinterpret_cast<Register*>(function)(prepare_fork, resume_parent, resume_child, nullptr);
    return;
  }
}

}  // namespace refprof::pools
