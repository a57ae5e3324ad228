// Compares what a kernel wrote with an arg_out, and explains a mismatch.
#include "api/test_launch.h"

#include <math.h>

enum { MOST_MISMATCHES_SHOWN = 8 };

static bool is_close(const struct api_test_argument *output, long double expected,
                     long double actual) {
  if (expected == actual || (isnan(expected) && isnan(actual))) {
    return true;
  }
  long double tolerance = output->tolerance;
  if (output->tolerance_is_in_ulps) {
    // piglit's way to say that any value will do.
    if (tolerance * api_ulp(output->type, 1) >= 2) {
      return true;
    }
    if (!isfinite(expected)) {
      return false;
    }
    tolerance *= api_ulp(output->type, expected);
  }
  return fabsl(actual - expected) <= tolerance;
}

static bool has_input(const struct api_test *test, uint32_t index) {
  VECTOR_EACH (argument, &test->arguments) {
    if ((*argument)->index == index && !(*argument)->is_output) {
      return true;
    }
  }
  return false;
}

// `initial` is the garbage that the buffer started as, or NULL.
static const char *explain(struct arena *arena, const struct api_test_argument *output,
                           const uint8_t *actual, const uint8_t *initial, uint64_t index) {
  struct api_type type = output->type;
  uint64_t offset = api_component_offset(type, index);
  const uint8_t *expected = output->bytes + offset;
  struct text text = {.arena = arena};
  text_format(&text, "at index %llu", (unsigned long long)index);
  if (type.length > 1) {
    text_format(&text, " (element %llu, component %u)", (unsigned long long)index / type.length,
                (unsigned)(index % type.length));
  }
  text_format(&text, ", expected %s but got %s", api_describe_component(arena, type, expected),
              api_describe_component(arena, type, actual + offset));
  bool is_untouched = initial && memcmp(initial + offset, actual + offset, type.size) == 0;
  text_append_string(&text, is_untouched
                                ? ", the garbage that was there before the launch"
                                : api_describe_distance(arena, type, expected, actual + offset));
  return text.bytes;
}

void api_test_check_output(struct context *context, const struct api_test *test,
                           const struct api_test_argument *output, const char *name,
                           const uint8_t *actual) {
  struct api_type type = output->type;
  uint64_t count = output->element_count * type.length;
  uint64_t wrong[MOST_MISMATCHES_SHOWN];
  uint64_t wrong_count = 0;
  for (uint64_t index = 0; index < count; index++) {
    uint64_t offset = api_component_offset(type, index);
    if (!is_close(output, api_component_value(type, output->bytes + offset),
                  api_component_value(type, actual + offset)) &&
        wrong_count++ < MOST_MISMATCHES_SHOWN) {
      wrong[wrong_count - 1] = index;
    }
  }
  if (test->expects_failure && wrong_count == 0) {
    context_error(context, output->location, "%s matches, but expect_test_fail is set", name);
  }
  if (test->expects_failure || wrong_count == 0) {
    return;
  }
  struct arena *arena = &context->arena;
  uint8_t *initial = NULL;
  if (!has_input(test, output->index)) {
    initial = arena_allocate_uncleared(arena, output->size);
    sim_fill_with_garbage(initial, output->size);
  }
  const char *tolerance = output->tolerance == 0
                              ? ""
                              : arena_format(arena, " by more than %Lg%s", output->tolerance,
                                             output->tolerance_is_in_ulps ? " ULP" : "");
  context_error(context, output->location, "%s differs%s in %llu of %llu value%s", name, tolerance,
                (unsigned long long)wrong_count, (unsigned long long)count, plural(count));
  for (uint64_t shown = 0; shown < wrong_count && shown < MOST_MISMATCHES_SHOWN; shown++) {
    text_format(&context->log, "  %s\n", explain(arena, output, actual, initial, wrong[shown]));
  }
  if (wrong_count > MOST_MISMATCHES_SHOWN) {
    text_format(&context->log, "  and %llu more\n",
                (unsigned long long)wrong_count - MOST_MISMATCHES_SHOWN);
  }
}
