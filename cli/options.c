#include "cli/cli.h"

#include "support/bits.h"
#include "support/spelling.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  COMPILE = 1 << CLI_COMPILE,
  TEST = 1 << CLI_TEST | 1 << CLI_DIAGNOSE,
  RUN = 1 << CLI_RUN,
  REPORT = 1 << CLI_REPORT,
  EXEC = 1 << CLI_EXEC,
  DISASM = 1 << CLI_DISASM,
  CHECK = 1 << CLI_CHECK,
  BUILDING = COMPILE | TEST | RUN | REPORT | EXEC,
  LAUNCHING = TEST | RUN | EXEC,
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
  OPTION_KERNEL,
  OPTION_GLOBAL,
  OPTION_LOCAL,
  OPTION_OFFSET,
  OPTION_PRINT,
  OPTION_SAVE,
  OPTION_PROFILE,
  OPTION_JSON,
  OPTION_FAIL_IF_SPILLS,
  OPTION_SIMD,
  OPTION_WAVE,
  OPTION_WAVES_PER_SIMD,
  OPTION_FORCE_SPILL,
  OPTION_DISABLE_PASS,
  OPTION_VERIFY,
  OPTION_TIME_PASSES,
  OPTION_THREADS,
  OPTION_CHECK,
  OPTION_SUPPRESS,
  OPTION_SEED,
  OPTION_INSTRUCTION_LIMIT,
};

static const struct option_row {
  enum option_code code;
  int subcommands;
  const char *name;
  const char *value; // NULL if it takes none
  const char *help;  // NULL for a spelling that is accepted but not listed
} rows[] = {
    {OPTION_TARGET, COMPILE, "target", "TARGET,...",
     "the GPUs to compile for; see `cruller targets`"},
    {OPTION_TARGET, TEST, "target", "TARGET,...", "the GPUs to test on (default: all)"},
    {OPTION_TARGET, RUN | REPORT, "target", "TARGET,...",
     "the GPUs to compile a source for (default: all)"},
    {OPTION_TARGET, EXEC, "target", "TARGET,...", "the devices to offer (default: all)"},
    {OPTION_TARGET, CHECK, "target", "TARGET", "the GPU that bare machine code is for"},
    {OPTION_OUTPUT, COMPILE, "output", "OUT",
     "default: FILE's name with .bin, or standard output for text"},
    {OPTION_OUTPUT, REPORT | DISASM, "output", "OUT", "default: standard output"},
    {OPTION_EMIT, COMPILE, "emit", "KIND", "bin (default), asm, ir, llvm, visa or beignet"},
    {OPTION_BINARY, TEST, "binary", "BIN",
     "run this binary, ours or a vendor's, in place of compiling"},
    {OPTION_KERNEL, RUN, "kernel", "NAME", NULL},
    {OPTION_GLOBAL, RUN, "global", "N[,N[,N]]", "the work-items in each dimension"},
    {OPTION_GLOBAL, RUN, "global-size", "N", NULL},
    {OPTION_LOCAL, RUN, "local", "N[,N[,N]]", "the size of a work-group (default: chosen)"},
    {OPTION_LOCAL, REPORT, "local", "N[,N[,N]]",
     "the work-group that occupancy assumes (default: 256)"},
    {OPTION_LOCAL, RUN | REPORT, "local-size", "N", NULL},
    {OPTION_OFFSET, RUN, "offset", "N[,N[,N]]", "the first global id"},
    {OPTION_OFFSET, RUN, "global-offset", "N", NULL},
    {OPTION_PRINT, RUN, "print", "NAME,...", "print these arguments whole, and no others"},
    {OPTION_SAVE, RUN, "save", "[NAME=]FILE",
     "save an argument as .npy, .png, .csv, .txt or raw bytes"},
    {OPTION_OUTPUT, RUN, "output", "[NAME=]FILE", "the same as --save"},
    {OPTION_PROFILE, RUN, "profile", NULL, "show the cycles of each source line"},
    {OPTION_JSON, REPORT, "json", NULL, "write JSON"},
    {OPTION_FAIL_IF_SPILLS, REPORT, "fail-if-spills", NULL, "exit with 1 if a kernel spills"},
    {OPTION_STATS, TEST | RUN, "stats", "OUT", "write a line of JSON for each launch"},
    {OPTION_JUNIT, TEST, "junit", "OUT", "write the results as JUnit XML"},
    {OPTION_KEEP, TEST, "keep", "FOLDER", "save each compiled binary there, as FILE.TARGET.bin"},
    {OPTION_CHECK, LAUNCHING, "check", "KIND,...",
     "also find these faults: bounds, races, uninit, or all"},
    {OPTION_SUPPRESS, LAUNCHING, "suppress", "FILE[:LINE],...", "report no faults there"},
    {OPTION_SEED, LAUNCHING, "seed", "N", "shuffle the order in which threads run"},
    {OPTION_INSTRUCTION_LIMIT, LAUNCHING, "instruction-limit", "N",
     "stop a thread as a runaway after N (default: 2^28)"},
    {OPTION_SIMD, BUILDING, "simd", "8|16|32",
     "the SIMD width on Gen (default: chosen for each kernel)"},
    {OPTION_WAVE, BUILDING, "wave", "32|64", "the wave size on RDNA (default: 32)"},
    {OPTION_WAVE, CHECK, "wave", "32|64",
     "the wave size of RDNA code that no kernel descriptor covers"},
    {OPTION_WAVES_PER_SIMD, BUILDING, "waves-per-simd", "MIN[,MAX]",
     "bounds on the occupancy on AMDGPU"},
    {OPTION_FORCE_SPILL, BUILDING, "force-spill", NULL, "use few registers, to exercise spilling"},
    {OPTION_DISABLE_PASS, COMPILE | TEST, "disable-pass", "NAME,...",
     "leave out these optimisations, or all"},
    {OPTION_VERIFY, COMPILE, "verify", NULL,
     "check the IR after each pass, and the register allocation"},
    {OPTION_TIME_PASSES, COMPILE, "time-passes", NULL,
     "compile on one thread, and list the time of each step"},
    {OPTION_THREADS, BUILDING, "threads", "N",
     "use at most N host threads (default: one per processor)"},
    {OPTION_HELP, ANY, "help", NULL, "show this text"},
};

void cli_print_options(enum cli_subcommand subcommand) {
  for (const struct option_row *row = rows; row != rows + ARRAY_LENGTH(rows); row++) {
    if (row->subcommands >> subcommand & 1 && row->help) {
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

static uint64_t read_number(struct context *context, const char *option, const char *value,
                            uint64_t least) {
  char *end;
  errno = 0;
  unsigned long long number = strtoull(value, &end, 10);
  if (*value < '0' || *value > '9' || *end || errno || number < least || number > INT64_MAX) {
    context_fail_usage(context, "%s takes a number from %llu to 2^63 - 1, not '%s'", option,
                       (unsigned long long)least, value);
  }
  return number;
}

static const char *extend_list(struct context *context, const char *list, const char *more) {
  return list ? arena_format(&context->arena, "%s,%s", list, more) : more;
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
  case OPTION_KERNEL:
    options->kernel_name = value;
    break;
  case OPTION_GLOBAL:
    options->global_size = value;
    break;
  case OPTION_LOCAL:
    options->local_size = value;
    break;
  case OPTION_OFFSET:
    options->global_offset = value;
    break;
  case OPTION_PRINT:
    VECTOR_PUSH(&context->arena, &options->printed, value);
    break;
  case OPTION_SAVE:
    VECTOR_PUSH(&context->arena, &options->saved, value);
    break;
  case OPTION_PROFILE:
    options->wants_profile = true;
    break;
  case OPTION_JSON:
    options->writes_json = true;
    break;
  case OPTION_FAIL_IF_SPILLS:
    options->fails_on_spills = true;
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
  case OPTION_DISABLE_PASS:
    settings->disabled_passes |= api_parse_passes(context, value);
    break;
  case OPTION_VERIFY:
    settings->verifies = true;
    break;
  case OPTION_CHECK:
    options->check_list = extend_list(context, options->check_list, *value ? value : ",");
    settings->checks = api_parse_checks(context, options->check_list);
    break;
  case OPTION_SUPPRESS:
    settings->suppressions = extend_list(context, settings->suppressions, value);
    break;
  case OPTION_SEED:
    settings->seed = read_number(context, "--seed", value, 0);
    break;
  case OPTION_INSTRUCTION_LIMIT:
    settings->instruction_limit = read_number(context, "--instruction-limit", value, 1);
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
  return (BUILDING & ~EXEC) >> subcommand & 1 && word[0] == '-' && !strchr("-hot", word[1]);
}

static bool is_negative_number(const char *word) {
  char *end;
  return *word == '-' && (strtod(word, &end), end != word);
}

// Moves to the next word.
static const char *take_value(struct context *context, api_word_vector words, const char *option) {
  if ((uint32_t)optind == words.count) {
    context_fail_usage(context, "%s needs a value", option);
  }
  return words.items[optind++];
}

// Takes -MD and its kin, as cc spells them.
static bool take_dependency_option(struct context *context, struct cli_options *options,
                                   api_word_vector words, const char *word) {
  if (strcmp(word, "-MD") == 0 || strcmp(word, "-MMD") == 0) {
    options->lists_dependencies = true;
  } else if (strcmp(word, "-MP") == 0) {
    options->adds_empty_rules = true;
  } else if (strncmp(word, "-MF", 3) == 0 || strncmp(word, "-MT", 3) == 0) {
    *(word[2] == 'F' ? &options->dependency_path : &options->rule_target) =
        word[3] ? word + 3 : take_value(context, words, word);
  } else {
    return false;
  }
  return true;
}

static void take_build_option(struct context *context, enum cli_subcommand subcommand,
                              struct cli_options *options, api_word_vector words) {
  const char *word = words.items[optind++];
  if (subcommand == CLI_COMPILE && take_dependency_option(context, options, words, word)) {
    return;
  }
  for (const struct option_row *row = rows; row != rows + ARRAY_LENGTH(rows); row++) {
    if (row->subcommands >> subcommand & 1 && strcmp(word + 1, row->name) == 0) {
      context_fail_usage(context, "unknown option '%s' (did you mean '-%s'?)", word, word);
    }
  }
  VECTOR_PUSH(&context->arena, &options->build_options, word);
  if (api_option_takes_value(word)) {
    VECTOR_PUSH(&context->arena, &options->build_options, take_value(context, words, word));
  }
}

static noreturn void fail_unknown(struct context *context, enum cli_subcommand subcommand,
                                  api_word_vector words, const char *word) {
  struct arena *arena = &context->arena;
  struct spelling spelling = {.word = arena_copy_string(arena, word, strcspn(word, "="))};
  for (const struct option_row *row = rows; row != rows + ARRAY_LENGTH(rows); row++) {
    if (row->subcommands >> subcommand & 1) {
      spelling_consider(&spelling, arena_format(arena, "--%s", row->name));
    }
  }
  context_fail_usage(context, "unknown option '%s'%s; see `cruller %s --help`", word,
                     spelling_hint(arena, &spelling), words.items[0]);
}

struct cli_options cli_parse_options(struct context *context, enum cli_subcommand subcommand,
                                     api_word_vector words) {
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
  for (int code = 0; (uint32_t)optind < words.count;) {
    const char *word = words.items[optind];
    if (code == -1 || (subcommand == CLI_RUN && is_negative_number(word))) { // -1 after "--"
      apply(context, &options, OPTION_FILE, words.items[optind++]);
    } else if (is_build_option(subcommand, word)) {
      take_build_option(context, subcommand, &options, words);
    } else {
      code = getopt_long((int)words.count, (char **)words.items, letters.bytes, long_options, NULL);
      if (code == ':') {
        context_fail_usage(context, "%s needs a value", word);
      }
      if (code == '?') {
        fail_unknown(context, subcommand, words, word);
      }
      if (code != -1) {
        apply(context, &options,
              subcommand == CLI_RUN && code == OPTION_OUTPUT ? OPTION_SAVE : code, optarg);
      }
      // The words after a program's name are its own.
      code = subcommand == CLI_EXEC && code == OPTION_FILE ? -1 : code;
    }
  }
  if (options.check_list && options.binary_path) {
    context_fail_usage(context,
                       "--check compiles the source in its own way, so it takes no --binary");
  }
  return options;
}
