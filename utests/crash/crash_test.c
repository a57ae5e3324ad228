// Crashes, and faults of the machine around the command.
#include "cli/crash.h"
#include "support/parallel.h"
#include "utests/cli/command.h"
#include "utests/cli/writes.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define KERNEL "kernel void k(global int *out) { *out = 7; }\n"

// By their linker names, since LLVM's headers stay in llvm_bridge/.
void llvm_fatal_error(const char *reason, bool) __asm__("_ZN4llvm18report_fatal_errorEPKcb");
void llvm_bad_allocation(const char *, bool) __asm__("_ZN4llvm22report_bad_alloc_errorEPKcb");
void *operator_new(size_t size) __asm__("_Znwm");

// A child whose standard error is the file `errors`.
static pid_t start_child(void) {
  pid_t child = fork();
  ck_assert_int_ge(child, 0);
  if (child == 0) {
    dup2(creat("errors", DEFFILEMODE), STDERR_FILENO);
    setenv("TMPDIR", ".", true);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  }
  return child;
}

static struct outcome outcome_of(pid_t child) {
  int status;
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  return (struct outcome){.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
                          .output = "",
                          .errors = read_file("errors")};
}

static void overflow_the_stack(void) {
  for (;;) {
    *(volatile char *)__builtin_alloca(256) = 0;
  }
}

static void fail_in_llvm(void) {
  llvm_fatal_error("it's broken", false);
}

static void exhaust_llvm(void) {
  llvm_bad_allocation("", false);
}

static void exhaust_new(void) {
  operator_new(PTRDIFF_MAX);
}

static const struct failure {
  void (*cause)(void);
  int status;
  const char *message;
} failures[] = {
    {overflow_the_stack, 3, "internal error: segmentation fault or stack overflow\n"},
    {abort, 3, "internal error: aborted\n"},
    {fail_in_llvm, 3, "internal error: it's broken\n"},
    {exhaust_llvm, 1, "error: out of memory\n"},
    {exhaust_new, 1, "error: out of memory\n"}, // last; see add_tests
};

// Several threads fail at once, but not the first.
static void fail_on_other_threads(struct context *context, uint32_t job, void *data) {
  (void)context;
  (void)job;
  while (gettid() == getpid()) {
    pause();
  }
  ((const struct failure *)data)->cause();
}

START_TEST(a_failure_on_any_thread_is_reported_once) {
  const struct failure *failure = &failures[_i / 2];
  pid_t child = start_child();
  if (child == 0) {
    cli_catch_crashes();
    if (_i % 2 == 0) {
      failure->cause();
    }
    struct context context;
    context_initialize(&context);
    parallel_run(&context, 4, 4, fail_on_other_threads, (void *)failure);
  }
  EXPECT(outcome_of(child), failure->status, "", failure->message);
  ck_assert_str_eq(run("grep -c error: errors").output, "1\n");
  ck_assert_str_eq(run("ls | grep -c '^cruller-crash-.*sh$'").output,
                   failure->status == 3 ? "1\n" : "0\n");
}
END_TEST

// Clang waits to read the header `wait.h`, a pipe, and gets the signal there.
static struct outcome crash_in_clang(const char *command, const char *signal) {
  return run("mkfifo wait.h; %s & exec 3>wait.h; kill -%s $!; wait $!", command, signal);
}

static const struct {
  const char *command;
  const char *signal;
} crashes[] = {
    {"cruller compile -t skl @flags \"it's é.cl\" -o out", "SEGV"},
    {"cat \"it's é.cl\" | cruller compile -t skl @flags - -o out", "ABRT"},
    {"cruller test -t skl,gfx900 @flags \"$PWD/it's é.cl\"", "BUS"},
    {"cruller run -t gfx900 @flags \"it's é.cl\" --global 1 zeros", "ILL"},
    {"cruller report -t skl @flags \"it's é.cl\" -o out", "FPE"},
};

START_TEST(a_crash_in_clang_leaves_a_reproducer_that_needs_no_other_file) {
  write_file("it's é.cl", "#include HEADER\n#warning reached\n" KERNEL
                          "#if __has_include(<wait.h>)\n#include <wait.h>\n#endif\n");
  write_file("old.h", "// caf\xe9 \\c %s '$root' `x`\r\n#define A \\\n 1");
  EXPECT_SUCCESS(run("mkdir 'a b' && cp old.h 'a b/first.h' && echo old >out && "
                     "echo \"'-I$PWD/a b' -I . -DHEADER=<first.h>\" >flags"));
  setenv("TMPDIR", ".", true);
  EXPECT(crash_in_clang(crashes[_i].command, crashes[_i].signal), 3, "",
         "please report this with ./cruller-crash-");
  EXPECT(run("rm -r *.cl 'a b' flags wait.h && TMPDIR=$PWD ./cruller-crash-*.sh"), 0, "",
         "warning: reached");
  EXPECT_SUCCESS(run("cmp old.h tmp.*\"$PWD/a b/first.h\" && test ! -e 'a b'"));
  ck_assert_str_eq(read_file("out"), "old\n");
}
END_TEST

START_TEST(a_crash_with_nowhere_to_write_says_so) {
  write_file("k.cl", "#include \"wait.h\"\n");
  EXPECT(crash_in_clang("TMPDIR=absent cruller compile -t skl k.cl", "SEGV"), 3, "",
         "cannot write a reproducer");
}
END_TEST

static struct outcome run_with(enum write_fault fault, const char *words) {
  setenv("WORDS", words, true);
  pid_t child = start_child();
  if (child == 0) {
    break_writes(fault);
    execlp("sh", "sh", "-c", "exec cruller $WORDS >/dev/null", NULL);
    _exit(EXIT_FAILURE);
  }
  return outcome_of(child);
}

static const char *const writers[] = {
    "compile -t skl k.cl -o out",
    "compile -t skl k.cl -MD -MF out -o /dev/null",
    "disasm k.bin -o out",
    "report k.bin -o out",
    "test -t skl k.cl --junit out",
    "test -t skl k.cl --stats out",
    "run -t skl k.cl --global 8 2 1..8 zeros --stats out",
    "run -t skl k.cl --global 8 2 1..8 zeros --save y=out",
};

START_TEST(a_full_disk_or_a_kill_in_mid_write_spares_the_output) {
  EXPECT_SUCCESS(run("cp \"$SOURCE/kernels/saxpy.cl\" k.cl && cruller compile -t skl k.cl"));
  write_file("out", "old\n");
  EXPECT(run_with(WRITE_FINDS_DISK_FULL, writers[_i]), 1, "", "cannot write 'out': No space left");
  EXPECT_SUCCESS(run("test $(cat out) = old && test ! -e .cruller-*"));
  EXPECT(run_with(WRITE_IS_KILLED, writers[_i]), -SIGSYS, "", "");
  ck_assert_str_eq(read_file("out"), "old\n");
}
END_TEST

enum { MEMORY_STEP = 48, MOST_MEMORY_STEPS = 24 }; // KiB

static int least_memory_for(const char *words) {
  int too_little = 0;
  int enough = 1 << 20;
  while (enough - too_little > MEMORY_STEP) {
    int limit = (too_little + enough) / 2;
    *(run("(ulimit -v %d && cruller %s); exit", limit, words).status ? &too_little : &enough) =
        limit;
  }
  return enough;
}

// With a source, it is Clang's allocations that fail, and with a binary our own.
static const char *const users_of_memory[] = {
    "compile -t gfx900 k.cl -o out",
    "report --json k.bin -o out",
    "test --binary k.bin k.cl --stats out",
    "run k.bin --global 64 2 ones zeros --profile --save y=out",
};

START_TEST(too_little_memory_is_named_and_spares_the_output) {
  const char *words = users_of_memory[_i];
  setenv("TMPDIR", ".", true);
  EXPECT(run("cp \"$SOURCE/kernels/saxpy.cl\" k.cl && cruller compile -t skl -g k.cl && "
             "cruller %s && mv out whole",
             words),
         0, "", "");
  int least_to_start = least_memory_for("--version");
  int limit = least_memory_for(words);
  int failure_count = 0;
  for (int step = 0; step < MOST_MEMORY_STEPS && limit > least_to_start; step++) {
    write_file("out", "old\n");
    struct outcome outcome = run("ulimit -v %d && cruller %s", limit, words);
    if (outcome.status != 0) {
      EXPECT(outcome, 1, "", "error: out of memory");
      failure_count++;
    }
    // A test that failed has no launch to list.
    EXPECT_SUCCESS(
        run("cmp -s whole out || { test %d != 0 && ! grep -vx old out; }", outcome.status));
    limit -= MEMORY_STEP;
  }
  ck_assert_int_gt(failure_count, 0);
}
END_TEST

void add_tests(TCase *tests) {
  // A sanitizer brings its own `new`, and needs terabytes of addresses.
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
  const bool is_sanitized = true;
#else
  const bool is_sanitized = false;
#endif
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, a_failure_on_any_thread_is_reported_once, 0,
                      2 * ((int)ARRAY_LENGTH(failures) - is_sanitized));
  tcase_add_loop_test(tests, a_crash_in_clang_leaves_a_reproducer_that_needs_no_other_file, 0,
                      ARRAY_LENGTH(crashes));
  tcase_add_test(tests, a_crash_with_nowhere_to_write_says_so);
  tcase_add_loop_test(tests, a_full_disk_or_a_kill_in_mid_write_spares_the_output, 0,
                      ARRAY_LENGTH(writers));
  tcase_add_loop_test(tests, too_little_memory_is_named_and_spares_the_output, 0,
                      is_sanitized ? 0 : ARRAY_LENGTH(users_of_memory));
}
