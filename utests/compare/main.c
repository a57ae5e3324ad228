// compare_kernels RULES SOURCE OPTIONS VENDOR_BINARY OUR_BINARY
//
// Runs each kernel on generated arguments, and prints its name, a verdict and a remark. A seed
// counts only if the two references, the vendor's binary and PoCL, write finite and varied values
// and agree with each other; our result has no say in that. Ours must then agree with both.
#include "utests/compare/trial.h"

#include <stdio.h>

enum { SEED_COUNT = 24, WANTED_SEEDS = 3 };

struct comparison {
  char **words; // of the command
  trial_rules rules;
  const struct object_program *vendors;
  const struct object_program *ours;
  struct pocl *pocl;
};

enum verdict { UNCOUNTED, PASS, FAIL };

static enum verdict try_seed(struct context *context, const struct comparison *comparison,
                             const struct object_kernel *kernel, uint32_t seed,
                             const char **remark) {
  struct trial trial = trial_generate(context, &comparison->rules, kernel, seed);
  // The simulator goes first, since PoCL would not survive an access out of bounds.
  struct trial_run run = trial_simulate(context, &trial, comparison->vendors);
  trial_outcome vendors = run.outcome;
  *remark = vendors ? trial_judge_output(&trial, vendors) : run.fault;
  if (*remark) {
    return UNCOUNTED;
  }
  // The margin keeps out arguments for which the kernel is ill-conditioned.
  trial_outcome pocls = pocl_run(context, comparison->pocl, &trial);
  const char *difference =
      trial_find_difference(context, &trial, vendors, pocls, TRIAL_TOLERANCE / 4);
  if (difference) {
    *remark = arena_format(&context->arena, "PoCL differs from the vendor: %s", difference);
    return UNCOUNTED;
  }
  run = trial_simulate(context, &trial, comparison->ours);
  trial_outcome ours = run.outcome;
  *remark = run.fault ? run.fault
                      : trial_find_difference(context, &trial, vendors, ours, TRIAL_TOLERANCE);
  *remark =
      *remark ? *remark : trial_find_difference(context, &trial, pocls, ours, TRIAL_TOLERANCE);
  return *remark ? FAIL : PASS;
}

static void compare_kernel(struct context *context, const struct comparison *comparison,
                           const struct object_kernel *kernel) {
  struct arena_mark mark = arena_mark(&context->arena);
  const char *remark = NULL;
  enum verdict verdict = UNCOUNTED;
  uint32_t passed = 0;
  uint32_t seed = 0;
  while (seed < SEED_COUNT && passed < WANTED_SEEDS && verdict != FAIL) {
    arena_rewind(&context->arena, mark);
    remark = NULL;
    verdict = try_seed(context, comparison, kernel, ++seed, &remark);
    passed += verdict == PASS;
  }
  if (verdict != FAIL && passed) {
    printf("%s\tPASS\t%u seeds\n", kernel->name, passed);
  } else {
    printf("%s\t%s\tseed %u: %s\n", kernel->name, verdict == FAIL ? "FAIL" : "UNCOUNTED", seed,
           remark);
  }
  fflush(stdout);
  arena_rewind(&context->arena, mark);
}

static void compare_program(struct context *context, void *data) {
  struct comparison *comparison = data;
  char **words = comparison->words;
  comparison->rules = trial_read_rules(context, words[1]);
  comparison->pocl = pocl_build(context, words[2], words[3]);
  comparison->vendors = trial_read_binary(context, words[4]);
  comparison->ours = trial_read_binary(context, words[5]);
  VECTOR_EACH (kernel, &comparison->ours->kernels) {
    compare_kernel(context, comparison, kernel);
  }
}

int main(int count, char **words) {
  if (count != 6) {
    fputs("usage: compare_kernels RULES SOURCE OPTIONS VENDOR_BINARY OUR_BINARY\n", stderr);
    return STATUS_BAD_USAGE;
  }
  return trial_main(compare_program, &(struct comparison){.words = words});
}
