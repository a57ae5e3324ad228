// The heap and any lock may be broken by now, so all that follows a crash uses system calls alone.
#include "cli/crash.h"

#include "api/fatal.h"
#include "support/bits.h"
#include "support/parallel.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static const char *const signal_causes[] = {
    [SIGSEGV] = "segmentation fault or stack overflow",
    [SIGBUS] = "bus error",
    [SIGILL] = "illegal instruction",
    [SIGFPE] = "arithmetic fault",
    [SIGTRAP] = "trap",
    [SIGABRT] = "aborted",
};

static void say(const char *const *pieces) {
  while (*pieces && write(STDERR_FILENO, *pieces, strlen(*pieces)) >= 0) {
    pieces++;
  }
}

// The first thread to fail speaks for all. Should it crash again, the system ends the process.
static void take_the_end(void) {
  static atomic_flag is_ending = ATOMIC_FLAG_INIT;
  sigset_t faults;
  sigemptyset(&faults);
  for (int number = 0; number < (int)ARRAY_LENGTH(signal_causes); number++) {
    if (signal_causes[number]) {
      sigaddset(&faults, number);
    }
  }
  pthread_sigmask(SIG_BLOCK, &faults, NULL);
  while (atomic_flag_test_and_set(&is_ending)) {
    pause();
  }
}

static noreturn void report_crash(const char *cause) {
  take_the_end();
  say((const char *[]){"cruller: internal error: ", cause, "\n", NULL});
  const char *path = cli_write_reproducer(cause);
  say(path ? (const char *[]){"cruller: note: please report this with ", path,
                              ", which repeats it and holds a copy of the input files\n", NULL}
           : (const char *[]){"cruller: note: cannot write a reproducer; set TMPDIR to a folder "
                              "with room\n",
                              NULL});
  _exit(STATUS_INTERNAL_ERROR);
}

static noreturn void report_lack_of_memory(void) {
  take_the_end();
  say((const char *[]){"error: out of memory\n", NULL});
  _exit(STATUS_BAD_INPUT);
}

static void report_signal(int number) {
  report_crash(signal_causes[number]);
}

void cli_catch_crashes(void) {
  static const struct bridge_fatal_handlers handlers = {.fatal_error = report_crash,
                                                        .out_of_memory = report_lack_of_memory};
  static char stack[PARALLEL_SIGNAL_STACK_BYTES];
  api_handle_fatal_errors(&handlers);
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  for (int number = 0; number < (int)ARRAY_LENGTH(signal_causes); number++) {
    if (signal_causes[number]) {
      sigaction(number, &(struct sigaction){.sa_handler = report_signal, .sa_flags = SA_ONSTACK},
                NULL);
    }
  }
}
