#include "api/test_launch.h"

#include "support/bits.h"

#include <regex.h>
#include <time.h>

// Versions of OpenCL C, times ten. Like any OpenCL 3.0 device's, ours default to 1.2.
enum { DEFAULT_VERSION = 12, NEWEST_VERSION = 30 };

static const char platform_name[] = "Cruller";

// One file on one target.
struct run {
  const struct api_test_session *session;
  const struct api_test_file *file;
  const struct target *target;
  const char *skip_reason;
  bool is_building;
  struct text binary; // until it is reported
  double start_time;  // of the work since the last result
  struct sim_memory memory;
  struct sim_program *program;
};

struct launch {
  struct run *run;
  const struct api_test *test;
  struct api_test_result result;
  const char *build_messages;
};

static bool matches(struct context *context, const char *pattern, const char *name) {
  regex_t expression;
  if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0) {
    context_fail(context, NO_LOCATION, "'%s' is not a regular expression", pattern);
  }
  bool is_match = regexec(&expression, name, 0, NULL, 0) == 0;
  regfree(&expression);
  return is_match;
}

static uint64_t version_for(const struct api_test_file *file) {
  uint64_t version = MIN(MAX(file->least_version, DEFAULT_VERSION), NEWEST_VERSION);
  return file->greatest_version ? MIN(version, file->greatest_version) : version;
}

static const char *find_skip_reason(struct context *context, const struct run *run) {
  const struct api_test_file *file = run->file;
  if (file->platform_pattern && !matches(context, file->platform_pattern, platform_name)) {
    return arena_format(&context->arena, "needs a platform named %s", file->platform_pattern);
  }
  if (file->device_pattern && !matches(context, file->device_pattern, run->target->name)) {
    return arena_format(&context->arena, "needs a device named %s", file->device_pattern);
  }
  if (version_for(file) < file->least_version) {
    return arena_format(&context->arena, "needs OpenCL C %.1f", (double)file->least_version / 10);
  }
  VECTOR_EACH (extension, &file->extensions) {
    if (!api_target_offers(run->target, *extension)) {
      return arena_format(&context->arena, "needs %s", *extension);
    }
  }
  return NULL;
}

// piglit skips a work-group that is too large for the device. Here that holds only for one that is
// too large for every target, so that none can pass a test by lowering its limit.
static bool fits_no_target(const struct api_test *test) {
  double size = 1;
  for (unsigned dimension = 0; dimension < test->range.dimension_count; dimension++) {
    size *= test->range.local_size[dimension];
  }
  for (size_t index = 0; index < target_count(); index++) {
    if (size <= target_at(index)->largest_work_group) {
      return false;
    }
  }
  return true;
}

static struct text compile(struct context *context, const struct run *run) {
  const struct api_test_file *file = run->file;
  api_word_vector options = {0};
  bool has_version = false;
  for (size_t index = 0; index < file->build_options.count + run->session->option_count; index++) {
    const char *option = index < file->build_options.count
                             ? file->build_options.items[index]
                             : run->session->options[index - file->build_options.count];
    has_version |= strstr(option, "-cl-std") == option;
    VECTOR_PUSH(&context->arena, &options, option);
  }
  if (!has_version) {
    unsigned version = version_for(file);
    VECTOR_PUSH(&context->arena, &options,
                arena_format(&context->arena, "-cl-std=CL%u.%u", version / 10, version % 10));
  }
  struct api_build build = {
      .request =
          {
              .target = run->target,
              .name = file->program_path,
              .source = text_string(&file->program),
              .source_length = file->program.length,
              .options = options.items,
              .option_count = options.count,
          },
      .settings = run->session->settings,
  };
  build.settings.verifies = true;
  build.settings.keeps_lines = true;
  return api_compile(context, &build);
}

static void load(struct context *context, void *data) {
  struct run *run = data;
  run->skip_reason = find_skip_reason(context, run);
  if (run->skip_reason) {
    return;
  }
  run->is_building = true;
  struct text binary = run->session->binary           ? *run->session->binary
                       : run->file->program_is_binary ? run->file->program
                                                      : compile(context, run);
  if (run->session->keeps_binaries && !run->session->binary && !run->file->program_is_binary) {
    run->binary = binary;
  }
  const struct object_program *object = object_read(context, text_string(&binary), binary.length);
  run->is_building = false;
  if (run->file->expects_build_failure) {
    context_fail(context, NO_LOCATION, "the program builds, but expect_build_fail is set");
  }
  if (!target_shares_binaries(object->target, run->target)) {
    context_fail(context, NO_LOCATION, "the binary is for %s, not %s", object->target->name,
                 run->target->name);
  }
  run->program = sim_program_load(context, &run->memory, object);
}

static void launch_test(struct context *context, void *data) {
  struct launch *launch = data;
  const struct run *run = launch->run;
  text_append_string(&context->log, launch->build_messages);
  context_add_file(context, run->file->path);
  context->subject =
      arena_format(&context->arena, "%s:%u:1", run->file->path, launch->test->location.line);
  if (fits_no_target(launch->test)) {
    launch->result.skip_reason = "needs a device with larger work-groups";
  } else {
    api_test_launch(context, run->program, launch->test, run->session, &launch->result);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void report(struct run *run, struct api_test_result *result) {
  result->seconds = now() - run->start_time;
  result->binary = run->binary;
  result->path = run->file->path;
  result->file = run->session->keeps_files ? run->file : NULL;
  result->target = run->target;
  result->verdict = result->status != STATUS_SUCCESS ? API_FAILED
                    : result->skip_reason            ? API_SKIPPED
                                                     : API_PASSED;
  // A bad option in a test file is the file's fault, not the command's.
  if (result->status == STATUS_BAD_USAGE) {
    result->status = STATUS_BAD_INPUT;
  }
  run->session->report(result, run->session->data);
  run->start_time = now();
  run->binary = (struct text){0};
}

static void run_test(struct run *run, const struct api_test *test, const char *build_messages) {
  struct context context;
  context_initialize(&context);
  struct launch launch = {
      .run = run,
      .test = test,
      .result = {.name = test->name,
                 .index = test - run->file->tests.items,
                 .stage = API_STAGE_ARGUMENTS,
                 .output = {.arena = &context.arena},
                 .values = {.arena = &context.arena}},
      .build_messages = build_messages,
  };
  launch.result.status = context_run(&context, launch_test, &launch);
  launch.result.messages = context_messages(&context);
  report(run, &launch.result);
  context_release(&context);
}

void api_test_run_file(const struct api_test_session *session, const struct api_test_file *file,
                       const struct target *target) {
  struct run *run =
      &(struct run){.session = session, .file = file, .target = target, .start_time = now()};
  struct context context;
  context_initialize(&context);
  context.subject = run->file->path;
  enum status status = context_run(&context, load, run);
  const char *messages = context_messages(&context);
  if (file->expects_build_failure && run->is_building && status != STATUS_INTERNAL_ERROR &&
      !context.out_of_memory) {
    status = STATUS_SUCCESS;
    messages = "";
  }
  for (uint32_t index = 0; index < MAX(file->tests.count, 1); index++) {
    const struct api_test *test = file->tests.count ? &file->tests.items[index] : &file->defaults;
    if (run->program && file->tests.count) {
      run_test(run, test, messages);
    } else {
      report(run, &(struct api_test_result){.name = test->name,
                                            .index = index,
                                            .status = status,
                                            .skip_reason = run->skip_reason,
                                            .messages = messages});
    }
    messages = "";
  }
  sim_memory_release(&run->memory);
  context_release(&context);
}
