#include "utests/driver/session.h"

#include "utests/cli/writes.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define KERNEL(value) "kernel void k(global int *out) { *out = " value "; }"

// A rebuilt entry is a new file, so its number shows whether there was a hit.
static const char *entries(void) {
  return run("ls -i cache/cruller").output;
}

static int build_and_run(const struct session *session, const char *source, const char *options) {
  cl_program program = build_program(session, source, options);
  int value = value_of(session, program);
  OK(clReleaseProgram(program));
  return value;
}

START_TEST(a_second_build_is_a_hit_with_the_same_log) {
  struct session session = open_session(_i);
  const char *source = "#warning careful\n" KERNEL("A");
  ck_assert_int_eq(build_and_run(&session, source, "-DA=1"), 1);
  const char *before = entries();
  cl_program program = build_program(&session, source, "-DA=1");
  ck_assert_str_eq(entries(), before);
  ck_assert_int_eq(value_of(&session, program), 1);
  char log[256];
  OK(clGetProgramBuildInfo(program, session.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
  ck_assert_ptr_nonnull(strstr(log, "warning: careful"));

  ck_assert_int_eq(build_and_run(&session, source, "-DA=2"), 2);
  ck_assert_int_eq(build_and_run(&session, KERNEL("A + 2"), "-DA=1"), 3);
  struct session other = open_session((_i + 1) % DEVICE_COUNT);
  ck_assert_int_eq(build_and_run(&other, source, "-DA=1"), 1);
  ck_assert_int_eq(build_and_run(&session, KERNEL("sizeof __TIME__"), NULL), 9);
  EXPECT(run("ls cache/cruller | wc -l"), 0, "4\n", "");
}
END_TEST

START_TEST(a_header_that_changes_comes_or_goes_is_a_miss) {
  struct session session = open_session(0);
  const char *source =
      "#include <a.h>\n#if __has_include(\"b.h\")\n#define A 9\n#endif\n" KERNEL("A");
  const char *options = "-w -I first -I \"second one\"";
  EXPECT_SUCCESS(run("mkdir 'second one'; echo '#define A 1' >'second one/a.h'"));
  ck_assert_int_eq(build_and_run(&session, source, options), 1);
  const char *before = entries();
  ck_assert_int_eq(build_and_run(&session, source, options), 1);
  ck_assert_str_eq(entries(), before);
  write_file("second one/a.h", "#define A 2\n");
  ck_assert_int_eq(build_and_run(&session, source, options), 2);
  EXPECT_SUCCESS(run("mkdir first; echo '#define A 3' >first/a.h"));
  ck_assert_int_eq(build_and_run(&session, source, options), 3);
  write_file("first/b.h", "");
  ck_assert_int_eq(build_and_run(&session, source, options), 9);
  EXPECT_SUCCESS(run("rm first/b.h"));
  ck_assert_int_eq(build_and_run(&session, source, options), 3);
}
END_TEST

static const char *const damages[] = {
    "truncate -s 0 $entry",
    "truncate -s -20 $entry",
    "printf '\\377\\377' | dd of=$entry bs=1 seek=200 conv=notrunc status=none",
    "rm -r cache",
};

START_TEST(a_damaged_entry_is_rebuilt) {
  struct session session = open_session(0);
  ck_assert_int_eq(build_and_run(&session, KERNEL("5"), NULL), 5);
  EXPECT_SUCCESS(run("entry=$(echo cache/cruller/*); cp $entry whole; %s", damages[_i]));
  ck_assert_int_eq(build_and_run(&session, KERNEL("5"), NULL), 5);
  EXPECT_SUCCESS(run("cmp whole cache/cruller/*"));
}
END_TEST

START_TEST(the_cache_is_bounded_and_touches_only_its_own_files) {
  setenv("CRULLER_CACHE_MIB", "1", 1);
  struct session session = open_session(0);
  EXPECT_SUCCESS(run("mkdir -p cache/cruller; touch cache/cruller/notes"));
  for (int index = 0; index < 12; index++) {
    char options[32];
    snprintf(options, sizeof options, "-DA=%d", index);
    ck_assert_int_eq(build_and_run(&session, KERNEL("A"), options), index);
  }
  ck_assert_str_eq(run("test -f cache/cruller/notes && ls cache/cruller | wc -l").output, "9\n");
}
END_TEST

START_TEST(a_program_larger_than_the_cache_evicts_nothing) {
  setenv("CRULLER_CACHE_MIB", "1", 1);
  struct session session = open_session(0);
  ck_assert_int_eq(build_and_run(&session, KERNEL("5"), NULL), 5);
  const char *source = "constant int table[300000] = {7, 8};" KERNEL("table[get_global_id(0)]");
  ck_assert_int_eq(build_and_run(&session, source, NULL), 7);
  ck_assert_str_eq(run("ls cache/cruller | wc -l").output, "1\n");
}
END_TEST

START_TEST(a_cache_that_cannot_be_written_is_no_error) {
  write_file("cache", "a file where the folder should be");
  struct session session = open_session(0);
  ck_assert_int_eq(build_and_run(&session, KERNEL("5"), NULL), 5);
}
END_TEST

// Another process, which builds and runs a series of programs.
static pid_t start_builder(int count) {
  pid_t child = fork();
  if (child == 0) {
    struct session session = open_session(0);
    for (int index = 0; index < count; index++) {
      char options[32];
      snprintf(options, sizeof options, "-DA=%d", index);
      ck_assert_int_eq(build_and_run(&session, KERNEL("A"), options), index);
    }
    _exit(EXIT_SUCCESS);
  }
  return child;
}

static pid_t start_builder_with(enum write_fault fault) {
  pid_t child = fork();
  if (child == 0) {
    struct session session = open_session(0);
    const char *source = KERNEL("A");
    cl_program program = clCreateProgramWithSource(session.context, 1, &source, NULL, NULL);
    break_writes(fault);
    _exit(clBuildProgram(program, 0, NULL, "-DA=0", NULL, NULL) != CL_SUCCESS);
  }
  return child;
}

static int status_of(pid_t child) {
  int status;
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  return status;
}

START_TEST(a_full_disk_or_a_kill_leaves_no_entry) {
  ck_assert_int_eq(status_of(start_builder_with(WRITE_FINDS_DISK_FULL)), 0);
  ck_assert_str_eq(entries(), "");
  ck_assert_int_eq(WTERMSIG(status_of(start_builder_with(WRITE_IS_KILLED))), SIGSYS);
  ck_assert_str_eq(run("ls cache/cruller | tr -cd .").output, "."); // its temporary file
  ck_assert_int_eq(status_of(start_builder(1)), 0);
  ck_assert_str_eq(run("ls cache/cruller | grep -cvF .").output, "1\n");
}
END_TEST

// There is room for eight entries, so each also evicts what the others read and write.
START_TEST(processes_share_a_cache) {
  setenv("CRULLER_CACHE_MIB", "1", 1);
  pid_t builders[4];
  for (size_t index = 0; index < ARRAY_LENGTH(builders); index++) {
    builders[index] = start_builder(20);
  }
  for (size_t index = 0; index < ARRAY_LENGTH(builders); index++) {
    ck_assert_int_eq(status_of(builders[index]), 0);
  }
  EXPECT_SUCCESS(run("cd cache/cruller && test $(ls | wc -l) -le 8 && ! ls | grep -F ."));
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_test(tests, a_full_disk_or_a_kill_leaves_no_entry);
  tcase_add_test(tests, processes_share_a_cache);
  tcase_add_loop_test(tests, a_second_build_is_a_hit_with_the_same_log, 0, DEVICE_COUNT);
  tcase_add_test(tests, a_header_that_changes_comes_or_goes_is_a_miss);
  tcase_add_loop_test(tests, a_damaged_entry_is_rebuilt, 0, ARRAY_LENGTH(damages));
  tcase_add_test(tests, the_cache_is_bounded_and_touches_only_its_own_files);
  tcase_add_test(tests, a_program_larger_than_the_cache_evicts_nothing);
  tcase_add_test(tests, a_cache_that_cannot_be_written_is_no_error);
}
