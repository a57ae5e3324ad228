// Runs a command in silence, and prints its wall seconds and peak resident KiB. A child's peak
// starts from its parent's, so a script that ran the command itself would hide a small one.
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int count, char **words) {
  posix_spawn_file_actions_t silence;
  posix_spawn_file_actions_init(&silence);
  posix_spawn_file_actions_addopen(&silence, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&silence, STDOUT_FILENO, STDERR_FILENO);

  pid_t child = 0;
  int status = 0;
  struct rusage usage;
  double start = now();
  bool has_failed = count < 2 ||
                    posix_spawnp(&child, words[1], &silence, NULL, words + 1, environ) ||
                    wait4(child, &status, 0, &usage) < 0 || status;
  double seconds = now() - start;
  posix_spawn_file_actions_destroy(&silence);
  if (has_failed) {
    return EXIT_FAILURE;
  }
  printf("%f %ld\n", seconds, usage.ru_maxrss);
  return EXIT_SUCCESS;
}
