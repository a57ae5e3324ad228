// `cruller test` and `cruller diagnose`
#include "api/diagnose.h"
#include "cli/input.h"
#include "cli/json.h"
#include "cli/junit.h"
#include "cli/terminal.h"
#include "support/bits.h"

#include <stdio.h>
#include <sys/stat.h>

struct tally {
  struct context context; // for the callbacks, which run on any thread
  const struct cli_options *options;
  const struct api_test_result *latest;
  VECTOR(const struct api_test_result *) results;
  unsigned counts[API_SKIPPED + 1];
  enum status status;
  bool shows_progress; // whether the terminal's last line is the progress
};

static void write_statistics(struct context *context, const struct tally *tally) {
  struct text lines = {.arena = &context->arena};
  VECTOR_EACH (item, &tally->results) {
    const struct api_test_result *result = *item;
    if (result->kernel) {
      json_t *line = json_pack("{so so}", "file", cli_json_text(lines.arena, result->path), "test",
                               cli_json_text(lines.arena, result->name));
      cli_append_launch(&lines, line, result->kernel, result->target->name, &result->statistics);
    }
  }
  cli_write_output(context, tally->options->statistics_path, &lines);
}

static void erase_progress(struct tally *tally) {
  if (tally->shows_progress) {
    fputs("\r\033[K", stderr);
    tally->shows_progress = false;
  }
}

static void show_progress(size_t done, size_t total, void *data) {
  struct tally *tally = data;
  erase_progress(tally);
  fprintf(stderr, "[%zu/%zu] %u passed, %u failed", done, total, tally->counts[API_PASSED],
          tally->counts[API_FAILED]);
  tally->shows_progress = true;
}

// Files of one name in several folders are numbered from the second on.
static const char *kept_name(struct arena *arena, const struct cli_options *options,
                             const char *path) {
  unsigned number = 1;
  VECTOR_EACH (other, &options->files) {
    if (strcmp(*other, path) == 0) {
      break;
    }
    number += strcmp(basename(*other), basename(path)) == 0;
  }
  return number == 1 ? basename(path) : arena_format(arena, "%s.%u", basename(path), number);
}

static void keep(struct context *context, void *data) {
  struct tally *tally = data;
  const struct api_test_result *result = tally->latest;
  VECTOR_PUSH(&context->arena, &tally->results, result);
  if (result->binary.length) {
    const char *folder = tally->options->keep_folder;
    const char *name = kept_name(&context->arena, tally->options, result->path);
    mkdir(folder, ACCESSPERMS); // if this matters and fails, the write says why
    cli_write_output(
        context, arena_format(&context->arena, "%s/%s.%s.bin", folder, name, result->target->name),
        &result->binary);
  }
}

static void report(const struct api_test_result *result, void *data) {
  static const struct {
    const char *word;
    enum cli_colour colour;
  } verdicts[] = {[API_PASSED] = {"PASS", CLI_GREEN},
                  [API_FAILED] = {"FAIL", CLI_RED},
                  [API_SKIPPED] = {"SKIP", CLI_YELLOW}};
  struct tally *tally = data;
  erase_progress(tally);
  tally->counts[result->verdict]++;
  tally->status = MAX(tally->status, result->status);
  tally->latest = result;
  context_run(&tally->context, keep, tally);
  cli_print_lines(result->output.bytes, result->output.length);
  cli_print_coloured(stdout, verdicts[result->verdict].colour, verdicts[result->verdict].word);
  printf(" %s %s: %s", result->target ? result->target->name : "-", result->path, result->name);
  if (result->verdict == API_SKIPPED) {
    printf(" (%s)", result->skip_reason);
  }
  putchar('\n');
  cli_print_messages(result->messages);
}

static void explain_failures(struct context *context, const struct api_test_session *session,
                             const struct tally *tally) {
  struct api_reruns reruns = {.context = context, .session = session};
  VECTOR_EACH (item, &tally->results) {
    const struct api_test_result *result = *item;
    if (result->verdict == API_FAILED && result->target) {
      printf("\n%s %s: %s\n", result->target->name, result->path, result->name);
      fflush(stdout);
      fputs(api_diagnose_result(&reruns, result), stdout);
    }
  }
}

static void protect_input(struct context *context, const struct cli_options *options,
                          const char *path) {
  cli_protect_input(context, path, options->statistics_path);
  cli_protect_input(context, path, options->junit_path);
}

static void run_tests(struct context *context, const struct cli_options *options,
                      enum cli_subcommand subcommand) {
  if (options->files.count == 0) {
    context_fail_usage(context, "no test file; see `cruller %s --help`",
                       subcommand == CLI_TEST ? "test" : "diagnose");
  }
  struct tally tally = {.options = options};
  context_initialize(&tally.context);
  tally.context.subject = context->subject;
  struct api_test_session session = {
      .paths = options->files.items,
      .path_count = options->files.count,
      .settings = options->settings,
      .options = options->build_options.items,
      .option_count = options->build_options.count,
      .report = report,
      .is_timed = options->statistics_path != NULL,
      .keeps_binaries = options->keep_folder != NULL,
      .keeps_files = subcommand == CLI_DIAGNOSE,
      .keeps_values = subcommand == CLI_DIAGNOSE,
      .show_progress = cli_is_terminal(stderr) ? show_progress : NULL,
      .data = &tally,
  };
  cli_target_vector targets = cli_choose_targets(context, options, NULL);
  struct text binary;
  if (options->binary_path) {
    const struct bridge_file *file = cli_read_inputs(context, &options->binary_path, 1);
    targets = cli_binary_targets(context, options, file);
    binary = (struct text){.bytes = (char *)file->bytes, .length = file->size};
    session.binary = &binary;
  }
  session.targets = targets.items;
  session.target_count = targets.count;
  VECTOR_EACH (path, &options->files) {
    protect_input(context, options, *path);
  }
  if (options->binary_path) {
    protect_input(context, options, options->binary_path);
  }

  api_test_run(context, &session);
  erase_progress(&tally);
  cli_print_messages(context_messages(&tally.context));
  cli_protect_read_files(context, options->statistics_path);
  cli_protect_read_files(context, options->junit_path);
  if (options->statistics_path) {
    write_statistics(context, &tally);
  }
  if (options->junit_path) {
    cli_write_junit(context, options->junit_path, tally.results.items, tally.results.count);
  }
  printf("%u passed, %u failed, %u skipped\n", tally.counts[API_PASSED], tally.counts[API_FAILED],
         tally.counts[API_SKIPPED]);
  if (subcommand == CLI_DIAGNOSE) {
    explain_failures(context, &session, &tally);
  }
  context->status = MAX(tally.status, tally.context.status);
}

void cli_test(struct context *context, const struct cli_options *options) {
  run_tests(context, options, CLI_TEST);
}

void cli_diagnose(struct context *context, const struct cli_options *options) {
  run_tests(context, options, CLI_DIAGNOSE);
}
