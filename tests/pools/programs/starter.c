// A wrapper. usage: starter FUNCTION PROGRAM ARGUMENT, which it runs by that function.
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define IF_NAMED(function, ...) \
  if (strcmp(argv[1], #function) == 0) function(__VA_ARGS__)

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  char** words = argv + 2;
  IF_NAMED(execve, words[0], words, environ);
  IF_NAMED(execv, words[0], words);
  IF_NAMED(execvp, basename(words[0]), words);
  IF_NAMED(execvpe, basename(words[0]), words, environ);
  IF_NAMED(execl, words[0], words[0], words[1], NULL);
  IF_NAMED(execle, words[0], words[0], words[1], NULL, environ);
  IF_NAMED(execlp, basename(words[0]), words[0], words[1], NULL);
  IF_NAMED(fexecve, open(words[0], O_RDONLY), words, environ);
  IF_NAMED(execveat, open("/", O_RDONLY), words[0] + 1, words, environ, 0);
  IF_NAMED(syscall, SYS_execve, words[0], words, environ);
  pid_t child = 0;
  IF_NAMED(posix_spawn, &child, words[0], NULL, NULL, words, environ);
  IF_NAMED(posix_spawnp, &child, basename(words[0]), NULL, NULL, words, environ);
  // These two start it from its own folder.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, 1, 1);
  const char* name = basename(words[0]);
  const char* folder = strndup(words[0], name - words[0]);
  if (strcmp(argv[1], "chdir") == 0) posix_spawn_file_actions_addchdir_np(&actions, folder);
  if (strcmp(argv[1], "fchdir") == 0)
    posix_spawn_file_actions_addfchdir_np(&actions, open(folder, O_RDONLY));
  if (strstr(argv[1], "chdir") != NULL) posix_spawn(&child, name, &actions, NULL, words, environ);
  int status = 0;
  return wait(&status) < 0 || status != 0;
}
