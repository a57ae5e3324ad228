// What `cruller run` does with its results: prints, compares and saves them.
#include "cli/run.h"

#include "cli/table.h"
#include "cli/terminal.h"
#include "support/bits.h"
#include "support/path.h"

#include <math.h>

enum { MOST_COMPONENTS_SHOWN = 256, ELEMENTS_AT_EACH_END = 4, MOST_DIFFERENCES_SHOWN = 4 };

static bool holds_memory(const struct cli_run *run, size_t index) {
  return run->arguments[index].array.bytes &&
         run->kernel->parameters[index].kind != CRU_PARAMETER_VALUE;
}

static bool is_writable(const struct cli_run *run, size_t index) {
  const struct cru_parameter *parameter = &run->kernel->parameters[index];
  bool is_constant =
      parameter->kind == CRU_PARAMETER_IMAGE
          ? parameter->access && strstr(parameter->access, "read_only")
          : parameter->kind == CRU_PARAMETER_CONSTANT ||
                (parameter->type_qualifiers && strstr(parameter->type_qualifiers, "const"));
  return holds_memory(run, index) && !is_constant;
}

static size_t find_result(struct context *context, const struct cli_run *run, const char *name) {
  size_t index = cli_find_parameter(context, run->kernel, name);
  if (!holds_memory(run, index)) {
    context_fail_usage(context, "'%s' is not a buffer or an image, so it has no result", name);
  }
  return index;
}

static size_t find_only_result(struct context *context, const struct cli_run *run,
                               const char *path) {
  size_t found = 0;
  size_t count = 0;
  for (size_t index = 0; index < run->kernel->parameter_count; index++) {
    if (is_writable(run, index)) {
      found = index;
      count++;
    }
  }
  if (count != 1) {
    context_fail_usage(context, "say which argument to save, as in --save NAME=%s", path);
  }
  return found;
}

// The width and the height with which an array is saved as a PNG.
static struct cli_shape picture_of(struct context *context, const struct cli_run *run,
                                   size_t index) {
  const struct cli_argument *argument = &run->arguments[index];
  struct cli_shape shape = argument->array.shape;
  if (shape.dimension_count == 3 && argument->array.type.length == 1 && shape.size[0] <= 4) {
    shape = (struct cli_shape){.dimension_count = 2, .size = {shape.size[1], shape.size[2]}};
  }
  shape = shape.dimension_count == 2 ? shape : run->global;
  uint64_t components = cli_component_count(&argument->array);
  uint64_t pixels = cli_element_count(&shape);
  if (shape.dimension_count != 2 || components % pixels != 0 || components / pixels > 4) {
    context_fail_usage(
        context,
        "a PNG needs a width, a height and 1 to 4 channels; give '%s' a shape, as in zeros:64x48",
        cli_parameter_name(&context->arena, run->kernel, index));
  }
  return shape;
}

const char *cli_saved_path(const char *word) {
  size_t length = cli_name_length(word);
  return word + length + (length != 0);
}

void cli_plan_results(struct context *context, void *data) {
  struct cli_run *run = data;
  struct arena *arena = &context->arena;
  run->is_printed = ARENA_ARRAY(arena, bool, run->kernel->parameter_count);
  VECTOR_EACH (list, &run->options->printed) {
    for (char *rest = arena_copy_string(arena, *list, strlen(*list)); rest;) {
      run->is_printed[find_result(context, run, strsep(&rest, ","))] = true;
    }
  }
  VECTOR_EACH (word, &run->options->saved) {
    size_t length = cli_name_length(*word);
    struct cli_save save = {.path = cli_saved_path(*word)};
    save.argument = length ? find_result(context, run, arena_copy_string(arena, *word, length))
                           : find_only_result(context, run, save.path);
    if (path_has_extension(save.path, ".png")) {
      picture_of(context, run, save.argument);
    }
    VECTOR_PUSH(arena, &run->saves, save);
  }
}

// Each row of a shape has a line.
static void append_array(struct text *text, const struct cli_array *array, bool is_whole) {
  uint64_t count = array->size / api_element_size(array->type);
  bool is_cut = !is_whole && cli_component_count(array) > MOST_COMPONENTS_SHOWN;
  bool has_rows = array->shape.dimension_count > 1 && !is_cut;
  for (uint64_t index = 0; index < count; index++) {
    if (is_cut && index == ELEMENTS_AT_EACH_END) {
      text_append_string(text, " ...");
      index = count - ELEMENTS_AT_EACH_END;
    }
    text_append_string(text, has_rows && index % array->shape.size[0] == 0 ? "\n  " : " ");
    cli_append_element(text, array, index);
  }
  if (is_cut) {
    text_format(text, " (%llu elements)", (unsigned long long)count);
  }
}

static bool is_shown(const struct cli_run *run, size_t index) {
  if (run->options->printed.count) {
    return run->is_printed[index];
  }
  return is_writable(run, index) && run->saves.count == 0;
}

// Any NaN matches any other, but the two zeros differ.
static bool is_same(const struct cli_array *first, const struct cli_array *second, uint64_t index) {
  const uint8_t *left = cli_component(first, index);
  const uint8_t *right = cli_component(second, index);
  return memcmp(left, right, first->type.size) == 0 ||
         (isnan(api_component_value(first->type, left)) &&
          isnan(api_component_value(first->type, right)));
}

static void append_differences(struct text *text, const char *name, const struct cli_array *first,
                               const struct cli_array *second) {
  struct arena *arena = text->arena;
  struct api_type type = first->type;
  struct text places = {.arena = arena};
  uint64_t count = 0;
  for (uint64_t index = 0; index < cli_component_count(first); index++) {
    if (!is_same(first, second, index) && count++ < MOST_DIFFERENCES_SHOWN) {
      const uint8_t *left = cli_component(first, index);
      const uint8_t *right = cli_component(second, index);
      text_format(&places, "    %s[%llu]", name, (unsigned long long)index / type.length);
      if (type.length > 1) {
        text_format(&places, ".s%x", (unsigned)(index % type.length));
      }
      text_format(&places, " is %s, not %s%s\n", api_describe_component(arena, type, right),
                  api_describe_component(arena, type, left),
                  api_describe_distance(arena, type, left, right));
    }
  }
  if (count) {
    text_format(text, "  %s, in %llu of %llu value%s:\n%s", name, (unsigned long long)count,
                (unsigned long long)cli_component_count(first), plural(cli_component_count(first)),
                places.bytes);
  }
}

// "" if there are none.
static const char *find_differences(struct arena *arena, const struct cli_run *run,
                                    const struct cli_launch *first,
                                    const struct cli_launch *second) {
  struct text text = {.arena = arena};
  for (size_t index = 0; index < run->kernel->parameter_count; index++) {
    const struct cli_array *array = &first->arrays[index];
    if (holds_memory(run, index) &&
        memcmp(array->bytes, second->arrays[index].bytes, array->size) != 0) {
      append_differences(&text, cli_parameter_name(arena, run->kernel, index), array,
                         &second->arrays[index]);
    }
  }
  if (strcmp(first->result->output, second->result->output) != 0) {
    const char *output = second->result->output;
    text_format(&text, "  what it prints:\n%s%s", output,
                *output && output[strlen(output) - 1] != '\n' ? "\n" : "");
  }
  return text_string(&text);
}

// Targets that agree with each other are named together.
static void append_comparison(struct text *text, const struct cli_run *run, uint32_t reference) {
  struct arena *arena = text->arena;
  bool *is_named = ARENA_ARRAY(arena, bool, run->targets.count);
  for (uint32_t first = reference; first < run->targets.count; first++) {
    if (is_named[first] || !run->launches[first].result) {
      continue;
    }
    struct text names = {.arena = arena};
    for (uint32_t other = first; other < run->targets.count; other++) {
      if (!is_named[other] && run->launches[other].result &&
          !*find_differences(arena, run, &run->launches[first], &run->launches[other])) {
        text_format(&names, "%s%s", names.length ? ", " : "", run->targets.items[other]->name);
        is_named[other] = true;
      }
    }
    if (first == reference) {
      text_format(text, "These are the results on %s.\n", names.bytes);
    } else {
      text_format(text, "They differ on %s:\n%s", names.bytes,
                  find_differences(arena, run, &run->launches[reference], &run->launches[first]));
    }
  }
}

static void append_profile(struct text *text, const struct target *target,
                           const struct cru_result *result) {
  text_format(text, "%sOn %s, %llu cycles in %llu instructions:\n", text->length ? "\n" : "",
              target->name, (unsigned long long)result->cycles,
              (unsigned long long)result->instructions);
  struct cli_table table = {.arena = text->arena, .alignments = ">>><<"};
  cli_add_headings(&table, "Cycles,Share,Instructions,Line,");
  for (const struct cru_line *line = result->lines; line != result->lines + result->line_count;
       line++) {
    cli_add_cell(&table, "%llu", (unsigned long long)line->cycles);
    cli_add_cell(&table, "%.1f%%", 100.0 * (double)line->cycles / (double)MAX(result->cycles, 1));
    cli_add_cell(&table, "%llu", (unsigned long long)line->instructions);
    cli_add_line_cells(&table, line);
  }
  cli_append_table(text, &table);
  if (result->line_count == 1 && !result->lines->file) {
    text_append_string(text, "The binary has no lines; compile it with -g.\n");
  }
}

void cli_print_results(struct context *context, const struct cli_run *run) {
  uint32_t reference = 0;
  while (reference < run->targets.count && !run->launches[reference].result) {
    reference++;
  }
  if (reference == run->targets.count) {
    const char *output = run->launches[0].output;
    cli_print_lines(output, output ? strlen(output) : 0);
    return;
  }
  const struct cli_launch *launch = &run->launches[reference];
  struct text text = {.arena = &context->arena};
  for (size_t index = 0; index < run->kernel->parameter_count; index++) {
    if (is_shown(run, index)) {
      text_format(&text, "%s =", cli_parameter_name(text.arena, run->kernel, index));
      append_array(&text, &launch->arrays[index], run->is_printed[index]);
      text_append_string(&text, "\n");
    }
  }
  if (run->targets.count > 1) {
    append_comparison(&text, run, reference);
  }
  for (uint32_t index = 0; run->options->wants_profile && index < run->targets.count; index++) {
    if (run->launches[index].result) {
      append_profile(&text, run->targets.items[index], run->launches[index].result);
    }
  }
  cli_print_lines(launch->result->output, strlen(launch->result->output));
  cli_print_lines(text.bytes, text.length);
}

// Each row of a shape has a line, or else each element.
static struct text encode_text(struct arena *arena, const struct cli_array *array,
                               const char *separator) {
  uint64_t width =
      array->type.length * (array->shape.dimension_count > 1 ? array->shape.size[0] : 1);
  struct text text = {.arena = arena};
  for (uint64_t index = 0; index < cli_component_count(array); index++) {
    api_append_component(&text, array->type, cli_component(array, index));
    text_append_string(&text, (index + 1) % width == 0 ? "\n" : separator);
  }
  return text;
}

static struct text encode(struct context *context, const struct cli_run *run,
                          const struct cli_save *save) {
  const struct cli_array *array = &run->launches->arrays[save->argument];
  if (path_has_extension(save->path, ".npy")) {
    return cli_encode_npy(context, array);
  }
  if (path_has_extension(save->path, ".png")) {
    struct cli_shape shape = picture_of(context, run, save->argument);
    return cli_encode_png(context, array, shape.size[0], shape.size[1]);
  }
  if (cli_is_text_file(save->path)) {
    return encode_text(&context->arena, array, path_has_extension(save->path, ".csv") ? "," : " ");
  }
  return (struct text){.bytes = (char *)array->bytes, .length = array->size};
}

void cli_save_results(struct context *context, const struct cli_run *run) {
  VECTOR_EACH (save, &run->saves) {
    struct text contents = encode(context, run, save);
    cli_write_output(context, save->path, &contents);
  }
}
