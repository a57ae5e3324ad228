#include "cli/cli.h"

#include "cli/crash.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const struct stat *first, const struct stat *second) {
  return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

void cli_protect_input(struct context *context, const char *input, const char *output) {
  struct stat first;
  struct stat second;
  if (output && stat(input, &first) == 0 && S_ISREG(first.st_mode) && stat(output, &second) == 0 &&
      is_same_file(&first, &second)) {
    context_fail_usage(context, "the output '%s' would overwrite the input", output);
  }
}

void cli_protect_read_files(struct context *context, const char *output) {
  if (output && access(output, F_OK) == 0) {
    for (const char *path = NULL; (path = cli_next_read_path(path));) {
      cli_protect_input(context, path, output);
    }
  }
}

// These return 0 or the system's error.
static int write_all(int descriptor, const struct text *contents) {
  for (size_t done = 0; done < contents->length;) {
    ssize_t size =
        TEMP_FAILURE_RETRY(write(descriptor, contents->bytes + done, contents->length - done));
    if (size < 0) {
      return errno;
    }
    done += size;
  }
  return 0;
}

static int write_and_close(int descriptor, const struct text *contents) {
  if (descriptor < 0) {
    return errno;
  }
  int error = write_all(descriptor, contents);
  return close(descriptor) != 0 && error == 0 ? errno : error;
}

// Unlike realpath, this also follows a link to a file that does not exist yet.
static const char *follow_links(struct context *context, const char *path) {
  for (int depth = 0; depth < MAXSYMLINKS; depth++) {
    char target[PATH_MAX] = {0};
    if (readlink(path, target, sizeof target - 1) < 0) {
      break;
    }
    path = path_beside(&context->arena, path, target);
  }
  return path;
}

static int replace_through(char *temporary, const char *path, mode_t mode,
                           const struct text *contents) {
  int descriptor = mkostemp(temporary, O_CLOEXEC);
  if (descriptor < 0) {
    return errno;
  }
  fchmod(descriptor, mode); // some file systems have no modes
  int error = write_and_close(descriptor, contents);
  if (error == 0 && rename(temporary, path) != 0) {
    error = errno;
  }
  if (error != 0) {
    unlink(temporary);
  }
  return error;
}

static int replace(struct context *context, const char *path, mode_t mode,
                   const struct text *contents) {
  path = follow_links(context, path);
  char *temporary = path_beside(&context->arena, path, ".cruller-XXXXXX");
  // An interrupt waits until the temporary file is gone.
  sigset_t all;
  sigset_t original;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &original);
  int error = replace_through(temporary, path, mode, contents);
  pthread_sigmask(SIG_SETMASK, &original, NULL);
  return error;
}

static int write_to_path(struct context *context, const char *path, const struct text *contents) {
  struct stat existing;
  if (stat(path, &existing) != 0) {
    if (errno != ENOENT) {
      return errno;
    }
    mode_t mask = umask(0);
    umask(mask);
    return replace(context, path, DEFFILEMODE & ~mask, contents);
  }
  // /dev/stdout may lead to a file that the shell has open.
  struct stat standard_output;
  if (fstat(STDOUT_FILENO, &standard_output) == 0 && is_same_file(&existing, &standard_output)) {
    return write_all(STDOUT_FILENO, contents);
  }
  if (!S_ISREG(existing.st_mode)) {
    return write_and_close(open(path, O_WRONLY | O_CLOEXEC), contents);
  }
  return replace(context, path, existing.st_mode & ACCESSPERMS, contents);
}

void cli_write_output(struct context *context, const char *path, const struct text *contents) {
  fflush(stdout);
  int error = strcmp(path, "-") == 0 ? write_all(STDOUT_FILENO, contents)
                                     : write_to_path(context, path, contents);
  if (error != 0) {
    context_fail(context, NO_LOCATION, "cannot write '%s': %s", path, strerror(error));
  }
}
