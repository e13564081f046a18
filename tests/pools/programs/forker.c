// Forks while another thread holds a lock that the fork needs, and allocates before it lets go.
// usage: forker stream | handler. It prints whether that thread's blocks were pooled.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

void lock_guard(void);
void unlock_guard(void);

/// Long enough for another thread to reach the lock that it then waits for.
enum { kPauseMicroseconds = 100000 };

static int holds_stream;
static int were_pooled = 1;
static sem_t has_locked;

static void* allocate_under_lock(void* unused) {
  holds_stream ? flockfile(stdout) : lock_guard();
  sem_post(&has_locked);
  usleep(2 * kPauseMicroseconds);
  for (int i = 0; i < 4096; ++i) were_pooled &= is_pooled((Word)malloc(200));
  holds_stream ? funlockfile(stdout) : unlock_guard();
  return unused;
}

/// It holds the list of streams while it waits for each.
static void* flush_all(void* unused) {
  fflush(NULL);
  return unused;
}

static void flush_in_new_thread(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, flush_all, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  alarm(30);
  holds_stream = strcmp(argv[1], "stream") == 0;
  sem_init(&has_locked, 0, 0);
  pthread_t holder;
  pthread_t flusher;
  CHECK(pthread_create(&holder, NULL, allocate_under_lock, NULL) == 0);
  sem_wait(&has_locked);
  CHECK(pthread_create(&flusher, NULL, flush_all, NULL) == 0);
  usleep(kPauseMicroseconds);
  const pid_t child = fork();
  // Neither process may be left with the list locked.
  alarm(30);
  flush_in_new_thread();
  if (child == 0) _exit(0);
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  CHECK(pthread_join(holder, NULL) == 0 && pthread_join(flusher, NULL) == 0);
  printf("pooled=%d", were_pooled);
}
