#include "cli/cli.h"
#include "cli/pass_times.h"

#include "cli/terminal.h"
#include "support/bits.h"
#include "support/file.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static const char program_name[] = "cruller";

struct command_line {
  int count;
  char **words;
};

// Messages are then about the first of them.
static const struct bridge_file *
read_inputs(struct context *context, const struct cli_options *options, const char *output_path) {
  if (options->files.count == 0) {
    context_fail_usage(context, "no input file");
  }
  struct bridge_file *inputs =
      ARENA_ARRAY(&context->arena, struct bridge_file, options->files.count);
  for (uint32_t index = 0; index < options->files.count; index++) {
    const char *path = options->files.items[index];
    cli_protect_input(context, path, output_path);
    bool is_standard_input = strcmp(path, "-") == 0;
    struct text contents = file_read(context, is_standard_input ? "/dev/stdin" : path);
    inputs[index] = (struct bridge_file){.name = is_standard_input ? "<stdin>" : path,
                                         .bytes = text_string(&contents),
                                         .size = contents.length};
  }
  context->subject = inputs->name;
  return inputs;
}

static void write_result(struct context *context, const char *path, struct text result) {
  context->subject = program_name;
  cli_write_output(context, path, &result);
}

// As with cc -c, a binary goes to the current folder under the source's name.
static const char *compile_output_path(struct context *context, const struct cli_options *options) {
  bool is_binary = options->output == API_OUTPUT_BINARY || options->output == API_OUTPUT_BEIGNET;
  if (options->output_path || !is_binary || options->files.count == 0) {
    return options->output_path ? options->output_path : "-";
  }
  const char *name =
      strcmp(options->files.items[0], "-") == 0 ? "a" : basename(options->files.items[0]);
  const char *dot = strrchr(name, '.');
  return arena_format(&context->arena, "%.*s.bin", (int)(dot ? (size_t)(dot - name) : strlen(name)),
                      name);
}

static void compile(struct context *context, const struct cli_options *options) {
  if (options->targets.count != 1) {
    context_fail_usage(context, "compile needs one target, as in -t %s; see `cruller targets`",
                       target_at(0)->name);
  }
  const char *output_path = compile_output_path(context, options);
  const struct bridge_file *inputs = read_inputs(context, options, output_path);
  const char *extension = strrchr(output_path, '.');
  bool wants_bitcode =
      options->output == API_OUTPUT_LLVM && extension && strcmp(extension, ".bc") == 0;
  struct api_build build = {
      .request =
          {
              .target = options->targets.items[0],
              .name = inputs->name,
              .source = inputs->bytes,
              .source_length = inputs->size,
              .further_inputs = inputs + 1,
              .further_input_count = options->files.count - 1,
              .options = options->build_options.items,
              .option_count = options->build_options.count,
          },
      .settings = options->settings,
      .output = wants_bitcode ? API_OUTPUT_BITCODE : options->output,
  };
  if (options->times_passes) {
    cli_start_pass_times(context);
  }
  write_result(context, output_path, api_compile(context, &build));
  if (options->times_passes) {
    cli_print_pass_times(context);
  }
}

static void disassemble(struct context *context, const struct cli_options *options) {
  const char *output_path = options->output_path ? options->output_path : "-";
  if (options->files.count > 1) {
    context_fail_usage(context, "disasm takes one file, not %u", options->files.count);
  }
  const struct bridge_file *binary = read_inputs(context, options, output_path);
  write_result(context, output_path, api_disassemble(context, binary->bytes, binary->size));
}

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
} subcommands[] = {
    [CLI_COMPILE] = {"compile", " -t TARGET [OPTIONS] [BUILD OPTIONS] FILE...",
                     "Compile OpenCL C to a binary for the vendor's driver", compile},
    [CLI_TEST] = {"test", " [OPTIONS] [BUILD OPTIONS] FILE...",
                  "Run tests in piglit's program-tester format on the simulators", cli_test},
    [CLI_EXEC] = {"exec", " [OPTIONS] -- PROGRAM [ARGUMENT...]",
                  "Run an OpenCL program with the simulators as its only platform", cli_exec},
    [CLI_DISASM] = {"disasm", " [OPTIONS] BIN",
                    "Print the machine code of a binary, ours or a vendor's", disassemble},
    [CLI_TARGETS] = {"targets", "", "List the targets", list_targets},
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
  if (index == CLI_COMPILE || index == CLI_TEST) {
    puts("\nBuild options are OpenCL's and cc's, typed as for clang: -D, -U, -I, -include, "
         "-cl-std=,\n"
         "-w, -Werror, -cl-fast-relaxed-math and the rest.");
  }
}

static void run_subcommand(struct context *context, int count, char **words) {
  for (size_t index = 0; index < ARRAY_LENGTH(subcommands); index++) {
    if (strcmp(words[0], subcommands[index].name) != 0) {
      continue;
    }
    struct cli_options options = cli_parse_options(context, index, count, words);
    if (options.wants_help) {
      print_help(index);
    } else {
      subcommands[index].run(context, &options);
    }
    return;
  }
  context_fail_usage(context, "unknown command '%s'; see `cruller --help`", words[0]);
}

static void run(struct context *context, void *data) {
  const struct command_line *line = data;
  const char *first = line->count > 1 ? line->words[1] : NULL;
  if (!first) {
    print_overview(stderr);
    context->status = STATUS_BAD_USAGE;
  } else if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 ||
             strcmp(first, "help") == 0) {
    print_overview(stdout);
  } else if (strcmp(first, "--version") == 0) {
    puts("cruller " CRULLER_VERSION);
  } else {
    run_subcommand(context, line->count - 1, line->words + 1);
  }
  if (fflush(stdout) != 0 || ferror(stdout)) {
    context_fail(context, NO_LOCATION, "cannot write to standard output: %s", strerror(errno));
  }
}

int main(int count, char **words) {
  // A limit on file size then fails a write, which is cleaned up after.
  signal(SIGXFSZ, SIG_IGN);
  struct context context;
  context_initialize(&context);
  context.subject = program_name;
  enum status status =
      context_run(&context, run, &(struct command_line){.count = count, .words = words});
  cli_print_messages(context_messages(&context));
  // Freeing memory and running LLVM's destructors would only take time.
  _Exit(status);
}
