#include "support/bits.h"
#include "utests/compare/trial.h"

#include <math.h>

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
  bool is_changed = after && memcmp(argument->bytes, after, argument->size) != 0;
  for (size_t offset = 0; is_changed && offset < argument->size; offset += argument->element_size) {
    double value = element(argument, after, offset);
    if (value != element(argument, argument->bytes, offset)) {
      first = count++ ? first : value;
      is_varied |= value != first;
      sum += fabs(value);
    }
  }
  return (struct written){.mean_magnitude = sum / (double)MAX(count, 1), .is_varied = is_varied};
}

const char *trial_judge_output(const struct trial *trial, trial_outcome outcome) {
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

// A float that cancellation has left near zero has no relative
// accuracy, so none counts as smaller than a hundredth of its buffer's mean magnitude.
const char *trial_find_difference(struct context *context, const struct trial *trial,
                                  trial_outcome reference, trial_outcome outcome, double bound) {
  for (uint32_t index = 0; index < trial->kernel->arguments.count; index++) {
    const struct trial_argument *argument = &trial->arguments[index];
    if (!outcome[index] || memcmp(reference[index], outcome[index], argument->size) == 0) {
      continue;
    }
    double least = survey(argument, reference[index]).mean_magnitude / 100;
    for (size_t offset = 0; offset < argument->size; offset += argument->element_size) {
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
