// compare_kernels RULES SOURCE OPTIONS VENDOR_BINARY OUR_BINARY
//
// Runs each kernel on generated arguments, and prints its name, a verdict and a remark. A seed
// counts only if the two references, the vendor's binary and PoCL, write finite and varied values
// and agree with each other; our result has no say in that. Ours must then agree with both.
#include "support/file.h"
#include "utests/compare/trial.h"

#include "support/bits.h"

#include <math.h>
#include <stdio.h>

enum { SEED_COUNT = 24, WANTED_SEEDS = 3 };

static const double tolerance = 1e-3;

struct comparison {
  char **words; // of the command
  trial_rules rules;
  const struct object_program *vendors;
  const struct object_program *ours;
  struct pocl *pocl;
};

// An element that the kernel leaves undefined counts as 0.
static double element(const struct trial_argument *argument, const uint8_t *bytes, size_t offset) {
  uint32_t bits = 0;
  if (offset / argument->element_size % 4 < argument->set_channels) {
    memcpy(&bits, bytes + offset, argument->element_size);
  }
  return argument->is_float ? (double)float_from_bits(bits) : (double)bits;
}

struct written {
  double mean_magnitude;
  bool is_varied;
};

static struct written survey(const struct trial_argument *argument, const uint8_t *after) {
  double sum = 0;
  size_t count = 0;
  double first = 0;
  bool is_varied = false;
  for (size_t offset = 0; after && offset < argument->size; offset += argument->element_size) {
    double value = element(argument, after, offset);
    if (value != element(argument, argument->bytes, offset)) {
      first = count++ ? first : value;
      is_varied |= value != first;
      sum += fabs(value);
    }
  }
  return (struct written){.mean_magnitude = sum / (double)MAX(count, 1), .is_varied = is_varied};
}

// NULL if the output is worth comparing.
static const char *judge_output(const struct trial *trial, trial_outcome outcome) {
  bool is_varied = false;
  for (uint32_t index = 0; index < trial->kernel->arguments.count; index++) {
    struct written written = survey(&trial->arguments[index], outcome[index]);
    if (!isfinite(written.mean_magnitude)) {
      return "the output is not finite";
    }
    is_varied |= written.is_varied;
  }
  return is_varied ? NULL : "the output is constant";
}

// The first difference, or NULL. A float that cancellation has left near zero has no relative
// accuracy, so none counts as smaller than a hundredth of its buffer's mean magnitude.
static const char *find_difference(struct context *context, const struct trial *trial,
                                   trial_outcome reference, trial_outcome outcome, double bound) {
  for (uint32_t index = 0; index < trial->kernel->arguments.count; index++) {
    const struct trial_argument *argument = &trial->arguments[index];
    double least = survey(argument, reference[index]).mean_magnitude / 100;
    for (size_t offset = 0; outcome[index] && offset < argument->size;
         offset += argument->element_size) {
      double expected = element(argument, reference[index], offset);
      double got = element(argument, outcome[index], offset);
      if (!(fabs(got - expected) <=
            (argument->is_float ? bound * MAX(fabs(expected), least) : 0))) {
        return arena_format(&context->arena, "%s[%zu] is %.9g, not %.9g", argument->declared->name,
                            offset / argument->element_size, got, expected);
      }
    }
  }
  return NULL;
}

enum verdict { UNCOUNTED, PASS, FAIL };

static enum verdict try_seed(struct context *context, const struct comparison *comparison,
                             const struct object_kernel *kernel, uint32_t seed,
                             const char **remark) {
  struct trial trial = trial_generate(context, &comparison->rules, kernel, seed);
  // The simulator goes first, since PoCL would not survive an access out of bounds.
  trial_outcome vendors = trial_simulate(context, &trial, comparison->vendors, remark);
  *remark = vendors ? judge_output(&trial, vendors) : *remark;
  if (*remark) {
    return UNCOUNTED;
  }
  // The margin keeps out arguments for which the kernel is ill-conditioned.
  trial_outcome pocls = pocl_run(context, comparison->pocl, &trial);
  const char *difference = find_difference(context, &trial, vendors, pocls, tolerance / 4);
  if (difference) {
    *remark = arena_format(&context->arena, "PoCL differs from the vendor: %s", difference);
    return UNCOUNTED;
  }
  trial_outcome ours = trial_simulate(context, &trial, comparison->ours, remark);
  *remark = *remark ? *remark : find_difference(context, &trial, vendors, ours, tolerance);
  *remark = *remark ? *remark : find_difference(context, &trial, pocls, ours, tolerance);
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

static const struct object_program *read_binary(struct context *context, const char *path) {
  struct text file = file_read(context, path);
  return object_read(context, file.bytes, file.length);
}

static void compare_program(struct context *context, void *data) {
  struct comparison *comparison = data;
  char **words = comparison->words;
  comparison->rules = trial_read_rules(context, words[1]);
  comparison->pocl = pocl_build(context, words[2], words[3]);
  comparison->vendors = read_binary(context, words[4]);
  comparison->ours = read_binary(context, words[5]);
  VECTOR_EACH (kernel, &comparison->ours->kernels) {
    compare_kernel(context, comparison, kernel);
  }
}

int main(int count, char **words) {
  if (count != 6) {
    fputs("usage: compare_kernels RULES SOURCE OPTIONS VENDOR_BINARY OUR_BINARY\n", stderr);
    return STATUS_BAD_USAGE;
  }
  struct context context;
  context_initialize(&context);
  enum status status = context_run(&context, compare_program, &(struct comparison){.words = words});
  fputs(context_messages(&context), stderr);
  context_release(&context);
  return status;
}
