#include "cli/pass_times.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct cli_pass_time {
  const char *name;
  double milliseconds;
  uint32_t runs;
};

struct cli_pass_times {
  struct context_watch watch;
  struct arena *arena;
  VECTOR(struct cli_pass_time) rows;
  double total;
};

static void end_step(void *data, const char *name) {
  struct cli_pass_times *times = data;
  struct timespec clock;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &clock);
  double now = 1e3 * (double)clock.tv_sec + 1e-6 * (double)clock.tv_nsec;
  struct cli_pass_time *row = times->rows.items;
  while (row != times->rows.items + times->rows.count && strcmp(row->name, name) != 0) {
    row++;
  }
  if (row == times->rows.items + times->rows.count) {
    VECTOR_PUSH(times->arena, &times->rows, (struct cli_pass_time){.name = name});
    row = &VECTOR_LAST(&times->rows);
  }
  row->milliseconds += now - times->total;
  row->runs++;
  times->total = now;
}

void cli_start_pass_times(struct context *context) {
  struct cli_pass_times *times = ARENA_NEW(&context->arena, struct cli_pass_times);
  *times = (struct cli_pass_times){.watch = {.end_step = end_step, .data = times},
                                   .arena = &context->arena};
  context->watch = &times->watch;
  context_end_step(context, "start-up");
}

static int compare_rows(const void *left, const void *right) {
  double first = ((const struct cli_pass_time *)left)->milliseconds;
  double second = ((const struct cli_pass_time *)right)->milliseconds;
  return (first < second) - (first > second);
}

void cli_print_pass_times(struct context *context) {
  context_end_step(context, "output");
  struct cli_pass_times *times = context->watch->data;
  qsort(times->rows.items, times->rows.count, sizeof *times->rows.items, compare_rows);
  fprintf(stderr, "%10s %6s %6s  %s\n", "ms", "share", "runs", "step");
  VECTOR_EACH (row, &times->rows) {
    fprintf(stderr, "%10.2f %5.1f%% %6u  %s\n", row->milliseconds,
            100 * row->milliseconds / times->total, row->runs, row->name);
  }
  fprintf(stderr, "%10.2f %5.1f%% %6s  total\n", times->total, 100.0, "");
}
