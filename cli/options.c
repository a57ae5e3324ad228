#include "cli/cli.h"

#include "support/bits.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  COMPILE = 1 << CLI_COMPILE,
  TEST = 1 << CLI_TEST,
  EXEC = 1 << CLI_EXEC,
  DISASM = 1 << CLI_DISASM,
  ANY = -1
};

// What getopt returns: a letter, for an option that has one.
enum option_code {
  OPTION_FILE = 1,
  OPTION_HELP = 'h',
  OPTION_OUTPUT = 'o',
  OPTION_TARGET = 't',
  OPTION_EMIT = UCHAR_MAX + 1,
  OPTION_BINARY,
  OPTION_STATS,
  OPTION_JUNIT,
  OPTION_KEEP,
  OPTION_SIMD,
  OPTION_WAVE,
  OPTION_WAVES_PER_SIMD,
  OPTION_FORCE_SPILL,
  OPTION_VERIFY,
  OPTION_TIME_PASSES,
  OPTION_THREADS,
};

static const struct option_row {
  enum option_code code;
  int subcommands;
  const char *name;
  const char *value; // NULL if it takes none
  const char *help;
} rows[] = {
    {OPTION_TARGET, COMPILE, "target", "TARGET", "the GPU to compile for; see `cruller targets`"},
    {OPTION_TARGET, TEST, "target", "TARGET,...", "the GPUs to test on (default: all)"},
    {OPTION_TARGET, EXEC, "target", "TARGET,...", "the devices to offer (default: all)"},
    {OPTION_OUTPUT, COMPILE, "output", "OUT",
     "default: FILE's name with .bin, or standard output for text"},
    {OPTION_OUTPUT, DISASM, "output", "OUT", "default: standard output"},
    {OPTION_EMIT, COMPILE, "emit", "KIND", "bin (default), asm, ir, llvm, visa or beignet"},
    {OPTION_BINARY, TEST, "binary", "BIN",
     "run this binary, ours or a vendor's, in place of compiling"},
    {OPTION_STATS, TEST, "stats", "OUT", "write a line of JSON for each launch"},
    {OPTION_JUNIT, TEST, "junit", "OUT", "write the results as JUnit XML"},
    {OPTION_KEEP, TEST, "keep", "FOLDER", "save each compiled binary there, as FILE.TARGET.bin"},
    {OPTION_SIMD, COMPILE | TEST | EXEC, "simd", "8|16|32",
     "the SIMD width on Gen (default: chosen for each kernel)"},
    {OPTION_WAVE, COMPILE | TEST | EXEC, "wave", "32|64", "the wave size on RDNA (default: 32)"},
    {OPTION_WAVES_PER_SIMD, COMPILE | TEST | EXEC, "waves-per-simd", "MIN[,MAX]",
     "bounds on the occupancy on AMDGPU"},
    {OPTION_FORCE_SPILL, COMPILE | TEST | EXEC, "force-spill", NULL,
     "use few registers, to exercise spilling"},
    {OPTION_VERIFY, COMPILE, "verify", NULL,
     "check the IR after each pass, and the register allocation"},
    {OPTION_TIME_PASSES, COMPILE, "time-passes", NULL,
     "compile on one thread, and list the time of each step"},
    {OPTION_THREADS, COMPILE | TEST | EXEC, "threads", "N",
     "use at most N host threads (default: one per processor)"},
    {OPTION_HELP, ANY, "help", NULL, "show this text"},
};

void cli_print_options(enum cli_subcommand subcommand) {
  for (const struct option_row *row = rows; row != rows + ARRAY_LENGTH(rows); row++) {
    if (row->subcommands >> subcommand & 1) {
      int length = row->code <= UCHAR_MAX ? printf("  -%c, ", row->code) : printf("      ");
      length += printf("--%s %s", row->name, row->value ? row->value : "");
      printf("%*s%s\n", 34 - length, "", row->help);
    }
  }
}

static void add_targets(struct context *context, struct cli_options *options, const char *list) {
  char *rest = arena_copy_string(&context->arena, list, strlen(list));
  while (rest) {
    VECTOR_PUSH(&context->arena, &options->targets, api_find_target(context, strsep(&rest, ",")));
  }
}

static enum api_output read_output(struct context *context, const char *value) {
  static const char *const words[] = {
      [API_OUTPUT_BINARY] = "bin", [API_OUTPUT_ASSEMBLY] = "asm", [API_OUTPUT_IR] = "ir",
      [API_OUTPUT_LLVM] = "llvm",  [API_OUTPUT_VISA] = "visa",    [API_OUTPUT_BEIGNET] = "beignet"};
  for (size_t output = 0; output < ARRAY_LENGTH(words); output++) {
    if (strcmp(value, words[output]) == 0) {
      return output;
    }
  }
  context_fail_usage(context, "--emit takes bin, asm, ir, llvm, visa or beignet, not '%s'", value);
}

// 0 for anything but a positive number.
static uint32_t read_count(const char *value) {
  char *end;
  long count = strtol(value, &end, 10);
  return *end || count < 0 || count > UINT16_MAX ? 0 : count;
}

static void read_waves(struct context *context, struct api_settings *settings, const char *value) {
  char *most = arena_copy_string(&context->arena, value, strlen(value));
  settings->least_waves = read_count(strsep(&most, ","));
  settings->most_waves = most ? read_count(most) : 0;
  if (settings->least_waves == 0 || (most && settings->most_waves < settings->least_waves)) {
    context_fail_usage(context, "--waves-per-simd takes MIN[,MAX] with 1 <= MIN <= MAX, not '%s'",
                       value);
  }
}

static void apply(struct context *context, struct cli_options *options, enum option_code code,
                  const char *value) {
  struct api_settings *settings = &options->settings;
  switch (code) {
  case OPTION_FILE:
    VECTOR_PUSH(&context->arena, &options->files, value);
    break;
  case OPTION_HELP:
    options->wants_help = true;
    break;
  case OPTION_OUTPUT:
    options->output_path = value;
    break;
  case OPTION_TARGET:
    add_targets(context, options, value);
    break;
  case OPTION_EMIT:
    options->output = read_output(context, value);
    break;
  case OPTION_TIME_PASSES:
    options->times_passes = true;
    break;
  case OPTION_BINARY:
    options->binary_path = value;
    break;
  case OPTION_STATS:
    options->statistics_path = value;
    break;
  case OPTION_JUNIT:
    options->junit_path = value;
    break;
  case OPTION_KEEP:
    options->keep_folder = value;
    break;
  case OPTION_SIMD:
    settings->simd_width = read_count(value);
    if (settings->simd_width != 8 && settings->simd_width != 16 && settings->simd_width != 32) {
      context_fail_usage(context, "--simd takes 8, 16 or 32, not '%s'", value);
    }
    break;
  case OPTION_WAVE:
    settings->wave_size = read_count(value);
    if (settings->wave_size != 32 && settings->wave_size != 64) {
      context_fail_usage(context, "--wave takes 32 or 64, not '%s'", value);
    }
    break;
  case OPTION_WAVES_PER_SIMD:
    read_waves(context, settings, value);
    break;
  case OPTION_FORCE_SPILL:
    settings->forces_spills = true;
    break;
  case OPTION_VERIFY:
    settings->verifies = true;
    break;
  case OPTION_THREADS:
    settings->thread_count = read_count(value);
    if (settings->thread_count == 0) {
      context_fail_usage(context, "--threads takes a positive number, not '%s'", value);
    }
    break;
  }
}

// Build options are the words with one dash that are not ours. The front end judges them.
static bool is_build_option(enum cli_subcommand subcommand, const char *word) {
  return (subcommand == CLI_COMPILE || subcommand == CLI_TEST) && word[0] == '-' &&
         !strchr("-hot", word[1]);
}

struct cli_options cli_parse_options(struct context *context, enum cli_subcommand subcommand,
                                     int count, char **words) {
  struct option long_options[ARRAY_LENGTH(rows) + 1] = {0};
  struct option *long_option = long_options;
  struct text letters = {.arena = &context->arena};
  text_append_string(&letters, "-:"); // files in their place, and no messages from getopt
  for (const struct option_row *row = rows; row != rows + ARRAY_LENGTH(rows); row++) {
    if (row->subcommands >> subcommand & 1) {
      *long_option++ = (struct option){.name = row->name,
                                       .has_arg = row->value ? required_argument : no_argument,
                                       .val = row->code};
      if (row->code <= UCHAR_MAX) {
        text_format(&letters, "%c%s", row->code, row->value ? ":" : "");
      }
    }
  }
  struct cli_options options = {0};
  for (int code = 0; optind < count;) {
    const char *word = words[optind];
    if (code != -1 && is_build_option(subcommand, word)) {
      VECTOR_PUSH(&context->arena, &options.build_options, words[optind++]);
      if (!api_option_takes_value(word)) {
        continue;
      }
      if (optind == count) {
        context_fail_usage(context, "%s needs a value", word);
      }
      VECTOR_PUSH(&context->arena, &options.build_options, words[optind++]);
    } else if (code == -1) { // after "--"
      apply(context, &options, OPTION_FILE, words[optind++]);
    } else {
      code = getopt_long(count, words, letters.bytes, long_options, NULL);
      if (code == ':') {
        context_fail_usage(context, "%s needs a value", word);
      }
      if (code == '?') {
        context_fail_usage(context, "unknown option '%s'; see `cruller %s --help`", word, words[0]);
      }
      if (code != -1) {
        apply(context, &options, code, optarg);
      }
      // The words after a program's name are its own.
      code = subcommand == CLI_EXEC && code == OPTION_FILE ? -1 : code;
    }
  }
  return options;
}
