// `cruller exec`: runs a program with our driver as its only OpenCL platform.
#include "cli/cli.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_AFTER_SIGNAL = 128 }; // plus its number, as in a shell

// Beside the command in a build folder, and among the libraries once installed.
static const char *find_driver(struct context *context) {
  static const char *const folders[] = {".", PATH_TO_LIBRARIES};
  static const char name[] = "libcruller-opencl.so";
  char command[PATH_MAX];
  // A chroot may have no /proc.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the system gives the address as a number
  if (realpath("/proc/self/exe", command) || realpath((char *)getauxval(AT_EXECFN), command)) {
    *strrchr(command, '/') = 0;
    for (size_t index = 0; index < sizeof folders / sizeof *folders; index++) {
      const char *path = arena_format(&context->arena, "%s/%s/%s", command, folders[index], name);
      if (access(path, R_OK) == 0) {
        return path;
      }
    }
  }
  context_fail(context, NO_LOCATION, "cannot find %s, beside this command or in %s from it", name,
               PATH_TO_LIBRARIES);
}

// Zero leaves the variable as the user has it.
static void set_number(struct context *context, const char *name, unsigned long long value) {
  if (value) {
    setenv(name, arena_format(&context->arena, "%llu", value), true);
  }
}

static void set_environment(struct context *context, const struct cli_options *options,
                            const char *fault_path) {
  struct text targets = {.arena = &context->arena};
  VECTOR_EACH (target, &options->targets) {
    text_format(&targets, "%s%s", targets.length ? "," : "", (*target)->name);
  }
  if (targets.length) {
    setenv("CRULLER_TARGETS", targets.bytes, true);
  }
  set_number(context, "CRULLER_SIMD", options->settings.simd_width);
  set_number(context, "CRULLER_WAVE", options->settings.wave_size);
  set_number(context, "CRULLER_LEAST_WAVES", options->settings.least_waves);
  set_number(context, "CRULLER_MOST_WAVES", options->settings.most_waves);
  set_number(context, "CRULLER_THREADS", options->settings.thread_count);
  set_number(context, "CRULLER_FORCE_SPILL", options->settings.forces_spills);
  set_number(context, "CRULLER_INSTRUCTION_LIMIT", options->settings.instruction_limit);
  set_number(context, "CRULLER_SEED", options->settings.seed);
  if (options->check_list) {
    setenv("CRULLER_CHECK", options->check_list, true);
  }
  if (options->settings.suppressions) {
    setenv("CRULLER_SUPPRESS", options->settings.suppressions, true);
  }
  setenv("CRULLER_FAULT_FILE", fault_path, true);
#ifdef __SANITIZE_ADDRESS__
  // The driver then needs ASan's runtime to be loaded first. The program's leaks are its own.
  Dl_info runtime;
  REQUIRE(context, dladdr(dlsym(RTLD_DEFAULT, "__asan_init"), &runtime));
  setenv("LD_PRELOAD", runtime.dli_fname, true);
  setenv("LSAN_OPTIONS", "detect_leaks=0", true);
#endif
}

// The driver writes to it when a kernel faults.
struct fault_file {
  int descriptor;
  char *path; // works in a descendant that has closed its descriptors
  bool is_on_disk;
};

static struct fault_file open_fault_file(struct context *context) {
  struct fault_file file = {.descriptor = memfd_create("faults", MFD_CLOEXEC)};
  file.path = arena_format(&context->arena, "/proc/%d/fd/%d", getpid(), file.descriptor);
  if (access(file.path, W_OK) != 0) {
    file.path = arena_format(&context->arena, "/tmp/cruller-faults-XXXXXX");
    file.descriptor = mkostemp(file.path, O_CLOEXEC);
    file.is_on_disk = true;
  }
  if (file.descriptor < 0) {
    context_fail(context, NO_LOCATION, "cannot write to /proc or /tmp: %s", strerror(errno));
  }
  return file;
}

// Signals that a process sends us go on to the program. The terminal's reach it by themselves.
static int wait_for(pid_t program, const sigset_t *signals) {
  int status;
  while (waitpid(program, &status, WNOHANG) == 0) {
    siginfo_t received;
    if (sigwaitinfo(signals, &received) > 0 && received.si_signo != SIGCHLD &&
        received.si_code <= 0) {
      kill(program, received.si_signo);
    }
  }
  return WIFSIGNALED(status) ? STATUS_AFTER_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

void cli_exec(struct context *context, const struct cli_options *options) {
  if (options->files.count == 0) {
    context_fail_usage(context, "no program to run; see `cruller exec --help`");
  }
  char **words = ARENA_ARRAY(&context->arena, char *, options->files.count + 1);
  memcpy(words, options->files.items, options->files.count * sizeof *words);
  setenv("OCL_ICD_VENDORS", find_driver(context), true);
  unsetenv("OCL_ICD_FILENAMES");
  struct fault_file faults = open_fault_file(context);
  set_environment(context, options, faults.path);

  static const int watched[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
  sigset_t signals;
  sigset_t original;
  sigemptyset(&signals);
  for (size_t index = 0; index < sizeof watched / sizeof *watched; index++) {
    sigaddset(&signals, watched[index]);
  }
  signal(SIGCHLD, SIG_DFL);
  signal(SIGXFSZ, SIG_DFL);
  sigprocmask(SIG_BLOCK, &signals, &original);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &original);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t program;
  int error = posix_spawnp(&program, words[0], NULL, &attributes, words, environ);
  int status = error ? 0 : wait_for(program, &signals);
  if (faults.is_on_disk) {
    unlink(faults.path);
  }
  if (error) {
    context_fail(context, NO_LOCATION, "cannot run '%s': %s", words[0], strerror(error));
  }
  if (status != 0) {
    _Exit(status);
  }
  if (lseek(faults.descriptor, 0, SEEK_END) > 0) {
    context_fail(context, NO_LOCATION, "a kernel faulted while '%s' ran", words[0]);
  }
}
