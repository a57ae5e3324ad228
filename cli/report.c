// `cruller report`: what each kernel takes of the GPU.
#include "cli/array.h"
#include "cli/input.h"
#include "cli/json.h"
#include "cli/table.h"
#include "support/bits.h"

#include <stdlib.h>

enum { MOST_SPILL_LINES_SHOWN = 10 };

static const char *const limit_names[] = {[CRU_LIMIT_NONE] = "hardware",
                                          [CRU_LIMIT_WORK_GROUP_SIZE] = "work-group size",
                                          [CRU_LIMIT_LOCAL_MEMORY] = "local memory",
                                          [CRU_LIMIT_SCALAR_REGISTERS] = "scalar registers",
                                          [CRU_LIMIT_REGISTERS] = "registers"};

// One kernel on one target.
struct row {
  const char *path;
  const struct target *target;
  const struct cru_usage *usage;
};

struct survey {
  const struct cli_options *options;
  uint32_t work_group_size;
  const struct bridge_file *input; // the one being read, and its targets
  cli_target_vector targets;
  VECTOR(struct row) rows;
};

static void add_rows(struct context *context, uint32_t index, void *data) {
  struct survey *survey = data;
  const struct target *target = survey->targets.items[index];
  const struct cru_report *report = cru_report(
      cli_load_program(context, survey->options, target, survey->input), survey->work_group_size);
  cli_pass_on(context, report->status, report->log);
  for (size_t kernel = 0; kernel < report->kernel_count; kernel++) {
    VECTOR_PUSH(&context->arena, &survey->rows,
                (struct row){.path = survey->input->name,
                             .target = target,
                             .usage = &report->kernels[kernel]});
  }
}

static bool spills(const struct cru_usage *usage) {
  return usage->spill_count || usage->scalar_spill_count;
}

static json_t *describe_row(struct arena *arena, const struct row *row) {
  const struct cru_usage *usage = row->usage;
  json_t *lines = json_array();
  for (const struct cru_line *line = usage->spill_lines;
       line != usage->spill_lines + usage->spill_line_count; line++) {
    json_array_append_new(lines,
                          json_pack("{so? si si si}", "file",
                                    line->file ? cli_json_text(arena, line->file) : NULL, "line",
                                    line->line, "spills", line->spills, "reloads", line->reloads));
  }
  json_t *object =
      json_pack("{so so ss}", "file", cli_json_text(arena, row->path), "kernel",
                cli_json_text(arena, usage->kernel->name), "target", row->target->name);
  const struct {
    const char *key;
    uint64_t value;
  } figures[] = {
      {"simd_width", usage->kernel->simd_width},          {"registers", usage->register_count},
      {"scalar_registers", usage->scalar_register_count}, {"spills", usage->spill_count},
      {"scalar_spills", usage->scalar_spill_count},       {"scratch_bytes", usage->scratch_size},
      {"local_bytes", usage->kernel->local_size},         {"code_bytes", usage->code_size},
      {"work_group_size", usage->work_group_size},        {"occupancy", usage->occupancy},
      {"greatest_occupancy", usage->greatest_occupancy},
  };
  for (size_t index = 0; index < ARRAY_LENGTH(figures); index++) {
    json_object_set_new(object, figures[index].key, json_integer((json_int_t)figures[index].value));
  }
  json_object_set_new(object, "limited_by", json_string(limit_names[usage->limit]));
  json_object_set_new(object, "spill_lines", lines);
  return object;
}

static void append_json(struct text *text, const struct survey *survey) {
  json_t *kernels = json_array();
  VECTOR_EACH (row, &survey->rows) {
    json_array_append_new(kernels, describe_row(text->arena, row));
  }
  cli_append_json(text, json_pack("{so}", "kernels", kernels), JSON_INDENT(2));
}

static void add_register_cell(struct cli_table *table, const struct row *row, uint32_t count,
                              uint32_t scalar_count) {
  if (row->target->family == TARGET_GEN || count + scalar_count == 0) {
    cli_add_cell(table, "%u", count);
  } else {
    cli_add_cell(table, "%uv + %us", count, scalar_count);
  }
}

static int compare_costs(const void *left, const void *right) {
  const struct cru_line *first = *(const struct cru_line *const *)left;
  const struct cru_line *second = *(const struct cru_line *const *)right;
  // Where a value is computed comes before where it is needed.
  return first->spills != second->spills     ? (first->spills < second->spills ? 1 : -1)
         : first->reloads != second->reloads ? (first->reloads < second->reloads ? 1 : -1)
                                             : (first > second) - (first < second);
}

static void append_spill_lines(struct text *text, const struct row *row) {
  const struct cru_usage *usage = row->usage;
  size_t count = usage->spill_line_count;
  text_format(
      text, "\nKernel '%s' spills on %s%s\n", cli_quote_source(text->arena, usage->kernel->name),
      row->target->name,
      count ? ":" : ". To see where, report on its source, or on what `cruller compile -g` makes.");
  if (count == 0) {
    return;
  }
  const struct cru_line **lines = ARENA_ARRAY(text->arena, const struct cru_line *, count);
  for (size_t index = 0; index < count; index++) {
    lines[index] = &usage->spill_lines[index];
  }
  qsort(lines, count, sizeof *lines, compare_costs);
  struct cli_table table = {.arena = text->arena, .alignments = ">><<"};
  cli_add_headings(&table, "Spills,Reloads,Line,");
  for (size_t index = 0; index < MIN(count, MOST_SPILL_LINES_SHOWN); index++) {
    cli_add_cell(&table, "%u", lines[index]->spills);
    cli_add_cell(&table, "%u", lines[index]->reloads);
    cli_add_line_cells(&table, lines[index]);
  }
  cli_append_table(text, &table);
  if (count > MOST_SPILL_LINES_SHOWN) {
    text_format(text, "and %zu more lines, which --json lists\n", count - MOST_SPILL_LINES_SHOWN);
  }
}

static void append_tables(struct text *text, const struct survey *survey) {
  bool names_files = survey->options->files.count > 1;
  struct cli_table table = {.arena = text->arena, .alignments = "<<<>>>>><>"};
  cli_add_headings(&table,
                   "Kernel,Target,Width,Registers,Spills,Scratch,Local,Occupancy,Limited by,Code");
  VECTOR_EACH (row, &survey->rows) {
    const struct cru_usage *usage = row->usage;
    cli_add_cell(&table, "%s%s%s", names_files ? row->path : "", names_files ? ": " : "",
                 cli_quote_source(text->arena, usage->kernel->name));
    cli_add_cell(&table, "%s", row->target->name);
    cli_add_cell(&table, "%s%u", row->target->family == TARGET_GEN ? "SIMD" : "wave",
                 usage->kernel->simd_width);
    add_register_cell(&table, row, usage->register_count, usage->scalar_register_count);
    add_register_cell(&table, row, usage->spill_count, usage->scalar_spill_count);
    cli_add_cell(&table, "%llu", (unsigned long long)usage->scratch_size);
    cli_add_cell(&table, "%u", usage->kernel->local_size);
    cli_add_cell(&table, "%u of %u", usage->occupancy, usage->greatest_occupancy);
    cli_add_cell(&table, "%s", limit_names[usage->limit]);
    cli_add_cell(&table, "%llu", (unsigned long long)usage->code_size);
  }
  cli_append_table(text, &table);
  VECTOR_EACH (row, &survey->rows) {
    if (spills(row->usage)) {
      append_spill_lines(text, row);
    }
  }
}

void cli_report(struct context *context, const struct cli_options *options) {
  struct cli_shape local = cli_read_range(context, "--local", options->local_size);
  struct survey survey = {
      .options = options,
      .work_group_size = local.dimension_count ? MIN(cli_element_count(&local), UINT32_MAX) : 0};
  const struct bridge_file *inputs =
      cli_read_inputs(context, options->files.items, options->files.count);
  for (uint32_t index = 0; index < options->files.count; index++) {
    survey.input = &inputs[index];
    survey.targets = cli_choose_targets(context, options, survey.input);
    cli_for_each_target(context, survey.targets, add_rows, &survey);
  }
  context_propagate(context);
  cli_protect_read_files(context, options->output_path);
  struct text text = {.arena = &context->arena};
  (options->writes_json ? append_json : append_tables)(&text, &survey);
  cli_write_output(context, options->output_path ? options->output_path : "-", &text);
  VECTOR_EACH (row, &survey.rows) {
    if (options->fails_on_spills && spills(row->usage)) {
      context->subject = row->path;
      context_error(context, NO_LOCATION, "kernel '%s' spills on %s", row->usage->kernel->name,
                    row->target->name);
    }
  }
}
