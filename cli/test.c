// `cruller test`
#include "cli/cli.h"

#include "api/test.h"
#include "support/bits.h"
#include "support/file.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct tally {
  unsigned counts[API_SKIPPED + 1];
  enum status status;
  const char *keep_folder;
  FILE *statistics; // in memory until the end, or NULL
};

// JSON holds only UTF-8, and a path or a name may be in any encoding.
static json_t *json_text(const char *text) {
  json_t *string = json_string(text);
  if (!string) {
    char *copy = strdup(text);
    for (char *byte = copy; byte && *byte; byte++) {
      *byte = (unsigned char)*byte < 0x80 ? *byte : '?';
    }
    string = json_string(copy);
    free(copy);
  }
  return string;
}

static void write_statistics(FILE *stream, const struct api_test_result *result) {
  const struct sim_statistics *statistics = &result->statistics;
  json_t *line = json_pack(
      "{so so so ss sI sI sI sI}", "file", json_text(result->path), "test", json_text(result->name),
      "kernel", json_text(result->kernel), "target", result->target->name, "instructions",
      (json_int_t)statistics->instructions, "cycles", (json_int_t)statistics->cycles,
      "memory_requests", (json_int_t)statistics->memory_requests, "scratch_bytes",
      (json_int_t)statistics->scratch_bytes);
  json_dumpf(line, stream, 0);
  fputc('\n', stream);
  json_decref(line);
}

static void report(const struct api_test_result *result, void *data) {
  static const char *const verdicts[] = {
      [API_PASSED] = "PASS", [API_FAILED] = "FAIL", [API_SKIPPED] = "SKIP"};
  struct tally *tally = data;
  tally->counts[result->verdict]++;
  tally->status = MAX(tally->status, result->status);
  const struct text *output = &result->output;
  if (output->length) {
    printf("%s%s", output->bytes, output->bytes[output->length - 1] == '\n' ? "" : "\n");
  }
  printf("%s %s %s: %s", verdicts[result->verdict], result->target ? result->target->name : "-",
         result->path, result->name);
  if (result->verdict == API_SKIPPED) {
    printf(" (%s)", result->skip_reason);
  }
  putchar('\n');
  fflush(stdout);
  fputs(result->messages, stderr);
  if (tally->statistics && result->kernel) {
    write_statistics(tally->statistics, result);
  }
}

static void keep(struct context *context, const char *path, const struct target *target,
                 const struct text *binary, void *data) {
  const struct tally *tally = data;
  mkdir(tally->keep_folder, ACCESSPERMS); // if this matters and fails, the write says why
  cli_write_output(context,
                   arena_format(&context->arena, "%s/%s.%s.bin", tally->keep_folder, basename(path),
                                target->name),
                   binary);
}

static const struct target *target_of_binary(struct context *context,
                                             const struct cli_options *options,
                                             const struct text *binary) {
  const char *subject = context->subject;
  context->subject = options->binary_path;
  const struct target *target = api_binary_target(context, binary);
  VECTOR_EACH (wanted, &options->targets) {
    if (!target_shares_binaries(*wanted, target)) {
      context_fail_usage(context, "the binary is for %s, not %s", target->name, (*wanted)->name);
    }
  }
  context->subject = subject;
  return target;
}

void cli_test(struct context *context, const struct cli_options *options) {
  if (options->files.count == 0) {
    context_fail_usage(context, "no test file; see `cruller test --help`");
  }
  struct tally tally = {.keep_folder = options->keep_folder};
  struct api_test_session session = {
      .targets = options->targets.items,
      .target_count = options->targets.count,
      .settings = options->settings,
      .options = options->build_options.items,
      .option_count = options->build_options.count,
      .report = report,
      .keep = options->keep_folder ? keep : NULL,
      .data = &tally,
  };
  const struct target **targets =
      ARENA_ARRAY(&context->arena, const struct target *, target_count());
  struct text binary;
  if (options->binary_path) {
    binary = file_read(context, options->binary_path);
    targets[0] = target_of_binary(context, options, &binary);
    session.binary = &binary;
    session.targets = targets;
    session.target_count = 1;
  } else if (session.target_count == 0) {
    for (; session.target_count < target_count(); session.target_count++) {
      targets[session.target_count] = target_at(session.target_count);
    }
    session.targets = targets;
  }
  struct text statistics = {0};
  if (options->statistics_path) {
    VECTOR_EACH (path, &options->files) {
      cli_protect_input(context, *path, options->statistics_path);
    }
    tally.statistics = open_memstream(&statistics.bytes, &statistics.length);
    if (!tally.statistics) {
      context_fail_out_of_memory(context);
    }
  }
  VECTOR_EACH (path, &options->files) {
    api_test_run(&session, *path);
  }
  if (tally.statistics) {
    fclose(tally.statistics);
    cli_write_output(context, options->statistics_path, &statistics);
    free(statistics.bytes);
  }
  printf("%u passed, %u failed, %u skipped\n", tally.counts[API_PASSED], tally.counts[API_FAILED],
         tally.counts[API_SKIPPED]);
  context->status = tally.status;
}
