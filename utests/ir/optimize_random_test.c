// The optimiser against the interpreter, which evaluates with ir/fold.h, on seeded programs.
#include "ir/lower.h"
#include "ir/optimize.h"
#include "ir/uniformity.h"
#include "ir/validate.h"
#include "utests/ir/pass.h"
#include "utests/ir/random_program.h"
#include "utests/suite.h"

#include <stdlib.h>

enum { INPUT_COUNT = 4 };

struct trial {
  uint64_t seed;
  enum program_shape shape;
  struct ir_function *(*transform)(struct context *, struct ir_function *);
};

static void run_trial(struct context *context, void *data) {
  const struct trial *trial = data;
  struct ir_function *kernel =
      random_program(context, trial->seed, trial->shape,
                     trial->seed % 2 ? full_capabilities() : minimal_capabilities());
  uint64_t expected[INPUT_COUNT];
  for (unsigned input = 0; input < INPUT_COUNT; input++) {
    expected[input] = run_random_program(kernel, trial->seed * INPUT_COUNT + input);
  }
  kernel = trial->transform(context, kernel);
  for (unsigned input = 0; input < INPUT_COUNT; input++) {
    if (run_random_program(kernel, trial->seed * INPUT_COUNT + input) != expected[input]) {
      context_fail_internal(context, "other results from\n%s", function_text(kernel));
    }
  }
}

// RANDOM_PROGRAMS multiplies the count, for a longer search.
static void run_trials(struct trial trial, uint64_t count) {
  const char *factor = getenv("RANDOM_PROGRAMS");
  count *= factor ? strtoul(factor, NULL, 10) : 1;
  for (trial.seed = 0; trial.seed < count; trial.seed++) {
    struct context context;
    context_initialize(&context);
    if (context_run(&context, run_trial, &trial) != STATUS_SUCCESS) {
      ck_abort_msg("seed %lu: %.3000s", trial.seed, context_messages(&context));
    }
    context_release(&context);
  }
}

static struct ir_function *clean_up(struct context *context, struct ir_function *kernel) {
  (void)context;
  ir_clean_up(kernel, 0);
  return kernel;
}

static struct ir_function *optimize(struct context *context, struct ir_function *kernel) {
  ir_prepare_module((struct ir_module *)kernel->module, 0);
  kernel = ir_instantiate_kernel(context, kernel);
  ir_optimize(kernel, 0);
  return kernel;
}

// Few registers, so that frames carry arguments too.
static struct ir_function *lower_with_calls(struct context *context, struct ir_function *kernel) {
  struct ir_module *module = (struct ir_module *)kernel->module;
  struct ir_capabilities *capabilities =
      arena_copy(&context->arena, module->capabilities, sizeof *capabilities);
  capabilities->calls =
      (struct ir_call_capability){1 + kernel->value_count % 8, kernel->value_count % 3};
  module->capabilities = capabilities;
  VECTOR_EACH (function, &module->functions) {
    (*function)->is_noinline = (*function)->value_count % 4;
  }
  kernel = optimize(context, kernel);
  ir_lower_calls(kernel);
  for (uint32_t index = 0; index <= kernel->kernel->callees.count; index++) {
    struct ir_function *function =
        index < kernel->kernel->callees.count ? kernel->kernel->callees.items[index] : kernel;
    ir_lower(function);
    ir_clean_up(function, 0);
    ir_shape_for_selection(function);
    ir_validate_lowered(function, "lowering");
  }
  return kernel;
}

START_TEST(lowered_programs_with_calls_write_the_same) {
  run_trials((struct trial){.shape = WHOLE_PROGRAM, .transform = lower_with_calls}, 200);
}
END_TEST

START_TEST(simplified_expressions_keep_their_values) {
  run_trials((struct trial){.shape = ONLY_EXPRESSIONS, .transform = clean_up}, 3000);
}
END_TEST

START_TEST(optimised_expressions_keep_their_values) {
  run_trials((struct trial){.shape = ONLY_EXPRESSIONS, .transform = optimize}, 2000);
}
END_TEST

START_TEST(optimised_programs_write_the_same) {
  run_trials((struct trial){.shape = WHOLE_PROGRAM, .transform = optimize}, 200);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, simplified_expressions_keep_their_values);
  tcase_add_test(tests, optimised_expressions_keep_their_values);
  tcase_add_test(tests, optimised_programs_write_the_same);
  tcase_add_test(tests, lowered_programs_with_calls_write_the_same);
}
