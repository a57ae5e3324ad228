// Running shell commands in a folder of the test's own, with the built `cruller` on the path.
#ifndef UTESTS_CLI_COMMAND_H
#define UTESTS_CLI_COMMAND_H

#include "support/bits.h"
#include "utests/suite.h"

struct outcome {
  int status;
  const char *output;
  const char *errors;
};

void use_temporary_folders(TCase *tests);
// $SOURCE is the project's folder.
struct outcome run(const char *format, ...) __attribute__((format(printf, 1, 2)));
void write_file(const char *path, const char *contents);
const char *read_file(const char *path);

// Both streams must hold what is given, and standard error must be empty if that is.
#define EXPECT(outcome, status, output, errors) expect_at(__LINE__, outcome, status, output, errors)
#define EXPECT_SUCCESS(outcome) EXPECT(outcome, 0, "", "")
void expect_at(int line, struct outcome outcome, int status, const char *output,
               const char *errors);

#endif
