#include "utests/cli/command.h"

#include "support/file.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Check runs each test in a process of its own.
static struct context context;
static char *folder;

static void enter_folder(void) {
  context_initialize(&context);
  folder = arena_format(&context.arena, "%s/cruller test XXXXXX", P_tmpdir);
  ck_assert_ptr_nonnull(mkdtemp(folder));
  ck_assert_int_eq(chdir(folder), 0);
  int length = (int)(strrchr(CRULLER_COMMAND, '/') - CRULLER_COMMAND);
  setenv("PATH", arena_format(&context.arena, "%.*s:%s", length, CRULLER_COMMAND, getenv("PATH")),
         1);
  setenv("SOURCE", SOURCE_DIRECTORY, 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status;
  (void)kind;
  (void)place;
  return remove(path);
}

static void leave_folder(void) {
  ck_assert_int_eq(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
  context_release(&context);
}

void use_temporary_folders(TCase *tests) {
  tcase_add_checked_fixture(tests, enter_folder, leave_folder);
}

void write_file(const char *path, const char *contents) {
  FILE *file = fopen(path, "w");
  ck_assert_ptr_nonnull(file);
  fputs(contents, file);
  ck_assert_int_eq(fclose(file), 0);
}

const char *read_file(const char *path) {
  ck_assert_msg(access(path, R_OK) == 0, "there is no %s", path);
  struct text contents = file_read(&context, path);
  return text_string(&contents);
}

struct outcome run(const char *format, ...) {
  struct text command = {.arena = &context.arena};
  text_append_string(&command, "exec </dev/null >.output 2>.errors; ");
  va_list arguments;
  va_start(arguments, format);
  text_format_list(&command, format, arguments);
  va_end(arguments);
  int status =
      system(command.bytes); // NOLINT(bugprone-command-processor): a user's shell is the point
  ck_assert(WIFEXITED(status));
  return (struct outcome){.status = WEXITSTATUS(status),
                          .output = read_file(".output"),
                          .errors = read_file(".errors")};
}

void expect_at(int line, struct outcome outcome, int status, const char *output,
               const char *errors) {
  bool has_errors = *errors ? strstr(outcome.errors, errors) != NULL : !*outcome.errors;
  ck_assert_msg(outcome.status == status && strstr(outcome.output, output) && has_errors,
                "line %d: expected status %d, '%s' and '%s', but got %d and:\n%.1000s%.1000s", line,
                status, output, errors, outcome.status, outcome.output, outcome.errors);
}
