// The harness that runs the commands in docs/ must notice when a page is wrong.
#include "utests/cli/command.h"

static const struct {
  const char *page;
  const char *summary;
} pages[] = {
    {"```c file=a/b\n$x 12\n```\n```console\n$ cat \\\n a/b\n$x 12\n```\n", "1 passed, 0 failed"},
    {"```console\n$ seq 9 13\n9\n...\n1...\n$ false\n$ echo $?\n1\n```\n", "3 passed, 0 failed"},
    {"```console figures=any\n$ echo a 12.5\na   3\n$ echo b 1\nc 1\n```\n", "1 passed, 1 failed"},
    {"```console\n$ echo 12\n13\n$ echo unshown\n$ false\n```\n", "0 passed, 3 failed"},
};

START_TEST(a_page_gets_its_verdict) {
  write_file("page.md", pages[_i].page);
  EXPECT(run("\"$SOURCE/utests/docs/sessions.py\" page.md"),
         !strstr(pages[_i].summary, " 0 failed"), pages[_i].summary, "");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, a_page_gets_its_verdict, 0, ARRAY_LENGTH(pages));
}
