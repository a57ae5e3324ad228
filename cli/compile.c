// `cruller compile`
#include "cli/input.h"
#include "cli/pass_times.h"
#include "support/path.h"

#include <sys/stat.h>

static const char placeholder[] = "{target}";

struct compilation {
  const struct cli_options *options;
  const struct bridge_file *inputs;
  const char **paths; // by target
  struct text *results;
  bridge_file_vector included_files;
  struct bridge_parses parses;
};

static bool is_text(enum api_output output) {
  return output != API_OUTPUT_BINARY && output != API_OUTPUT_BEIGNET;
}

// As with cc -c, a binary goes to the current folder under the source's name.
static const char *common_output_path(struct arena *arena, const struct cli_options *options) {
  if (options->output_path) {
    return options->output_path;
  }
  if (is_text(options->output)) {
    return "-";
  }
  const char *name =
      strcmp(options->files.items[0], "-") == 0 ? "a" : basename(options->files.items[0]);
  return arena_format(arena, "%.*s.bin", path_stem_length(name), name);
}

// Of several targets, each has its name in place of the placeholder, or before the extension.
static const char *output_path_for(struct context *context, const struct cli_options *options,
                                   const struct target *target) {
  const char *path = common_output_path(&context->arena, options);
  const char *place = strstr(path, placeholder);
  if (place) {
    return arena_format(&context->arena, "%.*s%s%s", (int)(place - path), path, target->name,
                        place + strlen(placeholder));
  }
  struct stat existing;
  bool is_stream =
      strcmp(path, "-") == 0 || (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode));
  if (options->targets.count > 1 && strcmp(path, "-") == 0 && !is_text(options->output)) {
    context_fail_usage(context, "standard output can take the binary of only one target");
  }
  if (options->targets.count == 1 || is_stream) {
    return path;
  }
  int stem = path_stem_length(path);
  return arena_format(&context->arena, "%.*s.%s%s", stem, path, target->name, path + stem);
}

static void compile_for(struct context *context, uint32_t index, void *data) {
  struct compilation *compilation = data;
  const struct cli_options *options = compilation->options;
  struct api_build build = cli_make_build(options, options->targets.items[index],
                                          compilation->inputs, options->files.count);
  const char *path = compilation->paths[index];
  if (build.output == API_OUTPUT_LLVM && strcmp(path + path_stem_length(path), ".bc") == 0) {
    build.output = API_OUTPUT_BITCODE;
  }
  if (build.output == API_OUTPUT_ASSEMBLY) {
    // First, so that a -g0 wins.
    api_word_vector words = {0};
    VECTOR_PUSH(&context->arena, &words, "-g");
    VECTOR_EACH (word, &options->build_options) {
      VECTOR_PUSH(&context->arena, &words, *word);
    }
    build.request.options = words.items;
    build.request.option_count = words.count;
  }
  build.request.included_files = options->lists_dependencies ? &compilation->included_files : NULL;
  build.request.parses = options->targets.count > 1 ? &compilation->parses : NULL;
  context->subject = compilation->inputs->name;
  compilation->results[index] = api_compile(context, &build);
}

static const char *dependency_path(struct context *context, const struct cli_options *options) {
  if (options->dependency_path || !options->lists_dependencies) {
    return options->lists_dependencies ? options->dependency_path : NULL;
  }
  const char *path = common_output_path(&context->arena, options);
  if (strcmp(path, "-") == 0 || strstr(path, placeholder)) {
    context_fail_usage(context, "-MD needs -MF FILE where the output is '%s'", path);
  }
  return arena_format(&context->arena, "%.*s.d", path_stem_length(path), path);
}

void cli_compile(struct context *context, const struct cli_options *options) {
  if (options->targets.count == 0) {
    context_fail_usage(context, "compile needs a target, as in -t %s; see `cruller targets`",
                       target_at(0)->name);
  }
  uint32_t count = options->targets.count;
  struct compilation compilation = {
      .options = options,
      .inputs = cli_read_inputs(context, options->files.items, options->files.count),
      .paths = ARENA_ARRAY(&context->arena, const char *, count),
      .results = ARENA_ARRAY(&context->arena, struct text, count),
  };
  for (uint32_t index = 0; index < count; index++) {
    compilation.paths[index] = output_path_for(context, options, options->targets.items[index]);
  }
  const char *rule_path = dependency_path(context, options);
  VECTOR_EACH (input, &options->files) {
    for (uint32_t index = 0; index < count; index++) {
      cli_protect_input(context, *input, compilation.paths[index]);
    }
    cli_protect_input(context, *input, rule_path);
  }
  if (options->times_passes) {
    cli_start_pass_times(context);
  }
  cli_for_each_target(context, options->targets, compile_for, &compilation);
  bridge_release_parses(&compilation.parses);
  context_propagate(context);
  for (uint32_t index = 0; index < count; index++) {
    cli_protect_read_files(context, compilation.paths[index]);
  }
  if (rule_path) {
    cli_protect_read_files(context, rule_path);
    struct text rule =
        cli_list_dependencies(context, options, compilation.paths, &compilation.included_files);
    cli_write_output(context, rule_path, &rule);
  }
  for (uint32_t index = 0; index < count; index++) {
    cli_write_output(context, compilation.paths[index], &compilation.results[index]);
  }
  if (options->times_passes) {
    cli_print_pass_times(context);
  }
}
