#include "cli/cli.h"

#include "cli/crash.h"
#include "cli/terminal.h"
#include "support/bits.h"
#include "support/spelling.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

struct command_line {
  int count;
  char **words;
};

static void list_targets(struct context *context, const struct cli_options *options) {
  if (options->files.count != 0) {
    context_fail_usage(context, "unexpected '%s' after targets", options->files.items[0]);
  }
  for (size_t index = 0; index < target_count(); index++) {
    printf("%-8s %s\n", target_at(index)->name, target_at(index)->description);
  }
}

static const struct subcommand {
  const char *name;
  const char *operands;
  const char *summary;
  void (*run)(struct context *, const struct cli_options *);
  const char *details;
  const char *examples;
} subcommands[] = {
    [CLI_COMPILE] =
        {.name = "compile",
         .operands = " -t TARGET[,TARGET...] [OPTIONS] [BUILD OPTIONS] FILE...",
         .summary = "Compile OpenCL C to a binary for the vendor's driver",
         .run = cli_compile,
         .details =
             "-MD, -MF FILE, -MT NAME and -MP write dependencies for Make or Ninja. @FILE holds "
             "more\n"
             "words. - is standard input or output. ocloc's -file ... -device ... works too.\n",
         .examples = "  cruller compile -t gfx900 -o saxpy.co saxpy.cl\n"
                     "  cruller compile -t skl,gfx900 -DTILE=16 -MD saxpy.cl\n"
                     "  cruller compile -t skl --emit asm saxpy.cl\n"},
    [CLI_TEST] = {.name = "test",
                  .operands = " [OPTIONS] [BUILD OPTIONS] FILE...",
                  .summary = "Run tests in piglit's program-tester format on the simulators",
                  .run = cli_test,
                  .examples = "  cruller test saxpy.cl\n"
                              "  cruller test -t skl,gfx900 --junit results.xml *.cl\n"},
    [CLI_DIAGNOSE] =
        {.name = "diagnose",
         .operands = " [OPTIONS] [BUILD OPTIONS] FILE...",
         .summary = "Run tests, and say of each failure whether it is the kernel or the compiler",
         .run = cli_diagnose,
         .details = "A failing test runs again with all fault checks, with its threads in other "
                    "orders, with\n"
                    "optimisations off, together and one by one, and on the other targets.\n",
         .examples = "  cruller diagnose -t gfx900 saxpy.cl\n"},
    [CLI_RUN] = {.name = "run",
                 .operands =
                     " [OPTIONS] [BUILD OPTIONS] FILE [KERNEL] --global N[,N[,N]] ARGUMENT...",
                 .summary = "Launch a kernel from a source or a binary, and show its results",
                 .run = cli_run,
                 .details =
                     "An argument is [NAME=][TYPE:]DATA, where DATA is for\n"
                     "  a value          2.5 or 1,2,3,4\n"
                     "  a buffer         1,2,3 or 1..8, zeros, zeros:N, ones:N, fill:X:N, range:N, "
                     "random:N,\n"
                     "                   in.npy, in.png, in.csv or a file of raw bytes\n"
                     "  local memory     a number of elements\n"
                     "  an image         in.png, or the same as for a buffer, with N as 64x48\n"
                     "  a sampler        nearest,clamp_to_edge or linear,repeat,normalized\n",
                 .examples =
                     "  cruller run -t skl saxpy.cl saxpy --global 8 2.5 1..8 zeros\n"
                     "  cruller run saxpy.cl --global 1024 a=2 x=random y=ones --save y=y.npy\n"
                     "  cruller run -t gfx900 --profile saxpy.cl --global 64 2 random zeros\n"},
    [CLI_EXEC] = {.name = "exec",
                  .operands = " [OPTIONS] -- PROGRAM [ARGUMENT...]",
                  .summary = "Run an OpenCL program with the simulators as its only platform",
                  .run = cli_exec,
                  .examples = "  cruller exec -t gfx900 -- clinfo --list\n"},
    [CLI_REPORT] =
        {.name = "report",
         .operands = " [OPTIONS] [BUILD OPTIONS] FILE...",
         .summary = "Show each kernel's registers, spills and occupancy, from a binary or a source",
         .run = cli_report,
         .examples = "  cruller report saxpy.co\n"
                     "  cruller report -t skl,gfx900 --json --fail-if-spills saxpy.cl\n"},
    [CLI_DISASM] = {.name = "disasm",
                    .operands = " [OPTIONS] BIN",
                    .summary = "Print the machine code of a binary, ours or a vendor's",
                    .run = cli_disassemble,
                    .examples = "  cruller disasm saxpy.co\n"},
    [CLI_CHECK] =
        {.name = "check",
         .operands = " [OPTIONS] BIN...",
         .summary = "Apply the hardware's rules to a binary: ours, a vendor's or one made by hand",
         .run = cli_check,
         .examples = "  cruller check saxpy.co\n"
                     "  cruller check -t tgllp code.bin\n"},
    [CLI_TARGETS] = {.name = "targets",
                     .operands = "",
                     .summary = "List the targets",
                     .run = list_targets,
                     .examples = "  cruller targets\n"},
};

static void print_overview(FILE *stream) {
  fputs("Cruller compiles OpenCL C to GPU machine code, and runs it on simulators.\n\nUsage:\n",
        stream);
  for (size_t index = 0; index < ARRAY_LENGTH(subcommands); index++) {
    const struct subcommand *subcommand = &subcommands[index];
    fprintf(stream, "  cruller %s%s\n      %s\n", subcommand->name, subcommand->operands,
            subcommand->summary);
  }
  fputs("  cruller COMMAND --help\n  cruller --version\n\n"
        "Exit status: 0 success; 1 the input, a test or a kernel is at fault; 2 wrong usage;\n"
        "3 a bug in Cruller.\n",
        stream);
}

static void print_help(enum cli_subcommand index) {
  const struct subcommand *subcommand = &subcommands[index];
  printf("Usage: cruller %s%s\n\n%s.\n\n", subcommand->name, subcommand->operands,
         subcommand->summary);
  cli_print_options(index);
  if (strstr(subcommand->operands, "BUILD OPTIONS")) {
    puts("\nBuild options are OpenCL's and cc's, typed as for clang: -D, -U, -I, -include, "
         "-cl-std=,\n"
         "-w, -Werror, -g, -cl-fast-relaxed-math and the rest.");
  }
  if (subcommand->details) {
    printf("\n%s", subcommand->details);
  }
  printf("\nExamples:\n%s", subcommand->examples);
}

static enum cli_subcommand find_subcommand(struct context *context, const char *name) {
  struct spelling spelling = {.word = name};
  for (size_t index = 0; index < ARRAY_LENGTH(subcommands); index++) {
    if (strcmp(name, subcommands[index].name) == 0) {
      return index;
    }
    spelling_consider(&spelling, subcommands[index].name);
  }
  spelling_consider(&spelling, "--help");
  spelling_consider(&spelling, "--version");
  context_fail_usage(context, "unknown command '%s'%s; see `cruller --help`", name,
                     spelling_hint(&context->arena, &spelling));
}

static void run_subcommand(struct context *context, api_word_vector words) {
  enum cli_subcommand subcommand = find_subcommand(context, words.items[0]);
  struct cli_options options = cli_parse_options(context, subcommand, words);
  if (options.wants_help) {
    print_help(subcommand);
  } else {
    subcommands[subcommand].run(context, &options);
  }
}

static void run(struct context *context, void *data) {
  const struct command_line *line = data;
  api_word_vector words =
      cli_expand_response_files(context, (api_word_vector){.items = (const char **)line->words + 1,
                                                           .count = MAX(line->count - 1, 0)});
  cli_remember_words(words);
  const char *first = words.count ? words.items[0] : NULL;
  if (!first) {
    print_overview(stderr);
    context->status = STATUS_BAD_USAGE;
  } else if (strcmp(first, "help") == 0 && words.count > 1) {
    print_help(find_subcommand(context, words.items[1]));
  } else if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 ||
             strcmp(first, "help") == 0) {
    print_overview(stdout);
  } else if (strcmp(first, "--version") == 0) {
    puts("cruller " CRULLER_VERSION);
  } else if (cli_is_ocloc_line(words)) {
    cli_ocloc(context, words);
  } else {
    run_subcommand(context, words);
  }
  if (fflush(stdout) != 0 || ferror(stdout)) {
    context_fail(context, NO_LOCATION, "cannot write to standard output: %s", strerror(errno));
  }
}

int main(int count, char **words) {
  // A limit on file size then fails a write, which is cleaned up after.
  signal(SIGXFSZ, SIG_IGN);
  cli_catch_crashes();
  struct context context;
  context_initialize(&context);
  context.subject = "cruller";
  enum status status =
      context_run(&context, run, &(struct command_line){.count = count, .words = words});
  cli_print_messages(context_messages(&context));
  // Freeing memory and running LLVM's destructors would only take time.
  _Exit(status);
}
