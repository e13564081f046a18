// Runs its arguments as a command, without the C library's functions for that.
extern char** environ;

int main(int argc, char** argv) {
  long result = 59;  // execve
  __asm__ volatile("syscall"
                   : "+a"(result)
                   : "D"(argv[1]), "S"(argv + 1), "d"(environ)
                   : "rcx", "r11", "memory");
  return argc;
}
