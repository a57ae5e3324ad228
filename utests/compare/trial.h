// One launch of a kernel on generated arguments, which any executor can run.
#ifndef UTESTS_COMPARE_TRIAL_H
#define UTESTS_COMPARE_TRIAL_H

#include "sim/launch.h"

struct trial_argument {
  const struct object_argument *declared;
  bool is_float;
  uint32_t element_size;
  uint32_t side;         // of an image, which is square, with four channels of 32 bits
  uint32_t set_channels; // of every four elements, how many the kernel gives a defined value
  size_t size;
  const uint8_t *bytes; // before the launch
};

struct trial {
  const struct object_kernel *kernel;
  struct trial_argument *arguments;
  struct sim_range range; // of no dimensions if the rules say not to launch the kernel
  bool has_one_seed;      // the rules say that others would do no better
  bool is_timed;
};

// By argument: its bytes after a launch, or NULL where the kernel cannot write.
typedef uint8_t **trial_outcome;

struct trial_rule {
  const char *kernel; // these three are patterns for fnmatch
  const char *type;
  const char *name;
  const char *values;
};

typedef VECTOR(struct trial_rule) trial_rules;

// generate.c. The format of the rules is at the top of darktable_arguments.tsv.
trial_rules trial_read_rules(struct context *context, const char *path);
struct trial trial_generate(struct context *context, const trial_rules *rules,
                            const struct object_kernel *kernel, uint32_t seed);
bool trial_is_writable(const struct trial_argument *argument);

// simulate.c
struct trial_run {
  trial_outcome outcome; // NULL if the kernel faults
  const char *fault;
  struct sim_statistics statistics;
};

struct trial_run trial_simulate(struct context *context, const struct trial *trial,
                                const struct object_program *program);
const struct object_program *trial_read_binary(struct context *context, const char *path);
const struct object_kernel *
trial_find_kernel(struct context *context, const struct object_program *program, const char *name);
// Runs `work`, prints its messages, and returns the exit status.
int trial_main(void (*work)(struct context *context, void *data), void *data);

// outcome.c
#define TRIAL_TOLERANCE 1e-3

// NULL if the output is worth comparing.
const char *trial_judge_output(const struct trial *trial, trial_outcome outcome);
// The first difference, or NULL.
const char *trial_find_difference(struct context *context, const struct trial *trial,
                                  trial_outcome reference, trial_outcome outcome, double bound);

// pocl.c
struct pocl;
struct pocl *pocl_build(struct context *context, const char *path, const char *options);
trial_outcome pocl_run(struct context *context, struct pocl *pocl, const struct trial *trial);

#endif
