// A library that holds a lock across each fork. It registers its handlers with the C library
// itself, past any that is preloaded.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;

void lock_guard(void) { pthread_mutex_lock(&guard); }
void unlock_guard(void) { pthread_mutex_unlock(&guard); }

__attribute__((constructor)) static void on_load(void) {
  int (*add_handlers)(void*, void*, void*, void*) = dlsym(RTLD_NEXT, "__register_atfork");
  add_handlers(lock_guard, unlock_guard, unlock_guard, NULL);
}
