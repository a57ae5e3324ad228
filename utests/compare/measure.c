// measure_kernels RULES VENDOR_BINARY OUR_BINARY PATTERN
//
// Runs each kernel whose name matches from both binaries, on the same generated arguments, and
// prints a line of fields: its name, a verdict, a remark, then our figures and the vendor's. The
// arguments are the first on which the vendor's binary writes finite and varied values, or failing
// that the first on which it does not fault; our result has no say.
#include "isa/gen/message.h"
#include "utests/compare/trial.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

enum { SEED_COUNT = 6 };

struct measurement {
  char **words; // of the command
  trial_rules rules;
  const struct object_program *vendors;
  const struct object_program *ours;
};

// A zebin does not count spills, and its scratch space may hold private arrays too. Both compilers
// use scratch block messages for spills alone.
static bool spills(const struct object_program *program, const struct object_kernel *kernel) {
  if (program->target->family != TARGET_GEN) {
    return kernel->spill_count != 0;
  }
  const uint8_t *code = program->segments.items[kernel->code_segment].bytes + kernel->code_offset;
  struct gen_instruction instruction;
  for (size_t offset = 0;
       offset < kernel->code_size &&
       !gen_decode(program->target, code + offset, kernel->code_size - offset, &instruction);
       offset += gen_instruction_size(&instruction)) {
    struct gen_message message;
    if (gen_is_send(&instruction) && !instruction.descriptor_in_register &&
        !gen_decode_message(program->target, instruction.shared_function, instruction.descriptor,
                            &message) &&
        message.kind == GEN_MESSAGE_SCRATCH) {
      return true;
    }
  }
  return false;
}

static void print_figures(struct context *context, const struct object_program *program,
                          const char *name, const struct sim_statistics *statistics) {
  const struct object_kernel *kernel = trial_find_kernel(context, program, name);
  printf("\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%u\t%u\t%d", statistics->cycles,
         statistics->estimated_cycles, statistics->memory_requests, statistics->scratch_bytes,
         statistics->occupancy, kernel->lane_count, spills(program, kernel));
}

struct attempt {
  struct trial trial;
  struct trial_run vendors;
  const char *flaw; // NULL if the output is worth comparing
};

static struct attempt choose_arguments(struct context *context,
                                       const struct measurement *measurement,
                                       const struct object_kernel *kernel) {
  struct attempt chosen = {0};
  for (uint32_t seed = 1; seed <= SEED_COUNT; seed++) {
    struct attempt attempt = {.trial = trial_generate(context, &measurement->rules, kernel, seed)};
    if (attempt.trial.range.dimension_count == 0) {
      attempt.vendors.fault = "the rules give it no launch";
      return attempt;
    }
    attempt.trial.is_timed = true;
    attempt.vendors = trial_simulate(context, &attempt.trial, measurement->vendors);
    attempt.flaw = attempt.vendors.fault
                       ? attempt.vendors.fault
                       : trial_judge_output(&attempt.trial, attempt.vendors.outcome);
    if (!attempt.flaw || attempt.trial.has_one_seed) {
      return attempt;
    }
    if (!chosen.vendors.outcome) {
      chosen = attempt;
    }
  }
  return chosen;
}

static void measure_kernel(struct context *context, const struct measurement *measurement,
                           const struct object_kernel *kernel) {
  struct attempt attempt = choose_arguments(context, measurement, kernel);
  struct trial_run ours = {0};
  const char *verdict = attempt.trial.range.dimension_count ? "VENDOR FAULTS" : "NOT RUN";
  const char *remark = attempt.vendors.fault;
  if (attempt.vendors.outcome) {
    ours = trial_simulate(context, &attempt.trial, measurement->ours);
    remark = ours.fault ? ours.fault
                        : trial_find_difference(context, &attempt.trial, attempt.vendors.outcome,
                                                ours.outcome, TRIAL_TOLERANCE);
    verdict = ours.fault ? "FAULT" : remark ? "DIFFERS" : attempt.flaw ? "WEAK" : "AGREES";
    remark = remark ? remark : attempt.flaw;
  }
  printf("%s\t%s\t%s", kernel->name, verdict, remark ? remark : "");
  print_figures(context, measurement->ours, kernel->name, &ours.statistics);
  print_figures(context, measurement->vendors, kernel->name, &attempt.vendors.statistics);
  putchar('\n');
}

static void measure_program(struct context *context, void *data) {
  struct measurement *measurement = data;
  char **words = measurement->words;
  measurement->rules = trial_read_rules(context, words[1]);
  measurement->vendors = trial_read_binary(context, words[2]);
  measurement->ours = trial_read_binary(context, words[3]);
  VECTOR_EACH (kernel, &measurement->ours->kernels) {
    if (fnmatch(words[4], kernel->name, FNM_EXTMATCH) == 0) {
      struct arena_mark mark = arena_mark(&context->arena);
      measure_kernel(context, measurement, kernel);
      arena_rewind(&context->arena, mark);
    }
  }
}

int main(int count, char **words) {
  if (count != 5) {
    fputs("usage: measure_kernels RULES VENDOR_BINARY OUR_BINARY PATTERN\n", stderr);
    return STATUS_BAD_USAGE;
  }
  return trial_main(measure_program, &(struct measurement){.words = words});
}
