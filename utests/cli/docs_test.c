// The harness that runs the commands in docs/ must notice when a page is wrong.
#include "utests/cli/command.h"

#define TRUE "```console\n$ true\n```\n"

static const struct {
  const char *page;
  const char *summary;
} pages[] = {
    {TRUE "`a`\n\nthis:\n\n```c file=a\n```\n", "1 passed, 1 failed"},
    {"`a/b`:\n\n```c file=a/b\n$x 12\n```\n```console\n$ cat \\\n a/b\n$x 12\n```\n",
     "1 passed, 0 failed"},
    {"```console\n$ seq 9 13\n9\n...\n1...\n$ false\n$ echo $?\n1\n```\n", "3 passed, 0 failed"},
    {"```console figures=any\n$ echo a 12.5\na   3\n$ echo b 1\nc 1\n```\n", "1 passed, 1 failed"},
    {"```console\n$ echo 12\n13\n$ echo unshown\n$ false\n```\n", "0 passed, 3 failed"},
    {TRUE "```sh\nls\n```\n```\nls\n```\n\n    ls\n\n- a\n  ```sh\n", "1 passed, 4 failed"},
    {TRUE "```text\n\n    ls\n```\n```sh run-by=dev\nctest --parallel 9 # no\n```\n",
     "1 passed, 0 failed"},
    {TRUE "```sh run-by=dev\nctest --para\n```\n```sh run-by=dev\nNONE=1 ctest\n```\n"
          "```sh run-by=dev\nbench/none.py\n```\n```sh run-by=none\nctest\n```\n",
     "1 passed, 4 failed"},
    {TRUE "```sh from=dev\nusage() {\n```\n```sh from=dev\nnone() {\n```\n", "1 passed, 1 failed"},
};

static const struct {
  const char *page;
  const char *fault;
} references[] = {
    {"## A `b`'s c-d\n[a](#a-bs-c-d) [b](page.md#a-bs-c-d) [c](https://a/b) `[d](e)`\n", NULL},
    {"`ir/lower_*.c`, `opcodes.h`, `ir/`, `NAME.h`, `their/file.c`\n```c file=b.c\n```\n`b.c`",
     NULL},
    {"\n[a\nb](other.md)\n", "page.md:3: error: there is no other.md"},
    {"```text\n# b\n```\n[a](#b)\n", "page.md:4: error: page.md has no heading #b"},
    {"`ir/none.c`\n", "no source file is named ir/none.c"},
    {"`none_*.c`\n", "no source file is named none_*.c"},
};

START_TEST(a_page_gets_its_verdict) {
  write_file("page.md", pages[_i].page);
  EXPECT(run("\"$SOURCE/utests/docs/sessions.py\" page.md"),
         !strstr(pages[_i].summary, " 0 failed"), pages[_i].summary, "");
}
END_TEST

START_TEST(a_stale_reference_is_found) {
  const char *fault = references[_i].fault;
  write_file("page.md", references[_i].page);
  EXPECT(run("\"$SOURCE/utests/docs/links.py\" page.md"), fault != NULL,
         fault ? fault : " 0 faults", "");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, a_page_gets_its_verdict, 0, ARRAY_LENGTH(pages));
  tcase_add_loop_test(tests, a_stale_reference_is_found, 0, ARRAY_LENGTH(references));
}
