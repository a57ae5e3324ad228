// convert_TYPE between each two types, in each rounding mode, with and without saturation.
#include "ir/fold.h"
#include "support/rounding.h"
#include "utests/stdlib/evaluate.h"
#include "utests/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { VALUE_COUNT = 512 };

static const struct type {
  const char *name;
  unsigned bits;
  bool is_signed;
  bool is_float;
} types[] = {
    {"char", 8, .is_signed = true},   {"uchar", 8, .is_signed = false},
    {"short", 16, .is_signed = true}, {"ushort", 16, .is_signed = false},
    {"int", 32, .is_signed = true},   {"uint", 32, .is_signed = false},
    {"long", 64, .is_signed = true},  {"ulong", 64, .is_signed = false},
    {"half", 16, .is_float = true},   {"float", 32, .is_float = true},
    {"double", 64, .is_float = true},
};

// Those that saturate come last, since only an integer result has them.
static const struct mode {
  const char *suffix;
  enum rounding rounding;
  bool saturates;
} modes[] = {
    {"_rte", .rounding = ROUND_NEAREST_EVEN},
    {"_rtp", .rounding = ROUND_UP},
    {"_rtn", .rounding = ROUND_DOWN},
    {"_rtz", .rounding = ROUND_TOWARD_ZERO},
    {"", .rounding = ROUND_TOWARD_ZERO},
    {"_sat_rte", ROUND_NEAREST_EVEN, .saturates = true},
    {"_sat_rtp", ROUND_UP, .saturates = true},
    {"_sat_rtn", ROUND_DOWN, .saturates = true},
    {"_sat", ROUND_TOWARD_ZERO, .saturates = true},
};

enum { FLOAT_MODE_COUNT = 5 };

// Near powers of two and halves, where limits and ties are, or else anywhere.
static uint64_t random_pattern(const struct type *type, unsigned short seed[3]) {
  uint64_t any = (uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed);
  long double near = ldexpl(1, (int)(nrand48(seed) % (type->is_float ? 66 : type->bits)));
  near += (long double)(nrand48(seed) % 7 - 3) * ldexpl(1, (int)(nrand48(seed) % 12) - 1);
  if (nrand48(seed) % 4 == 0) {
    return any;
  }
  if (type->is_float) {
    near = any % 32 < 2 ? (any & 64 ? INFINITY : 0) : near;
    return ir_encode_float(type->bits, any & 1 ? -near : near) + (nrand48(seed) % 3 - 1);
  }
  return any & 1 ? -(uint64_t)fabsl(near) : (uint64_t)fabsl(near);
}

static long double value_of(const struct type *type, uint64_t pattern) {
  pattern &= low_bits(type->bits);
  if (type->is_float) {
    return ir_decode_float(type->bits, pattern);
  }
  return type->is_signed ? (long double)sign_extend(pattern, type->bits) : (long double)pattern;
}

static long double round_to(unsigned bits, long double value, enum rounding rounding) {
  return bits == 16   ? half_to_float(round_to_half(value, rounding))
         : bits == 32 ? round_to_float(value, rounding)
                      : round_to_double(value, rounding);
}

// Returns false where OpenCL leaves the result open.
static bool find_expected(const struct type *from, const struct type *to, const struct mode *mode,
                          long double *value) {
  if (to->is_float) {
    *value = round_to(to->bits, *value, *mode->suffix ? mode->rounding : ROUND_NEAREST_EVEN);
    return true;
  }
  if (!from->is_float && !mode->saturates) {
    *value = value_of(to, *value < 0 ? (uint64_t)(int64_t)*value : (uint64_t)*value);
    return true;
  }
  long double whole = from->is_float ? round_to_integral((double)*value, mode->rounding) : *value;
  long double largest = low_bits(to->bits - to->is_signed);
  *value = isnan(whole) ? 0 : fminl(fmaxl(whole, to->is_signed ? -largest - 1 : 0), largest);
  return mode->saturates || *value == whole;
}

static void check_pair(const struct target *target, const struct type *from,
                       const struct type *to) {
  static struct sample samples[VALUE_COUNT * ARRAY_LENGTH(modes)];
  uint32_t mode_count = to->is_float ? FLOAT_MODE_COUNT : ARRAY_LENGTH(modes);
  char body[2048] = "";
  unsigned short seed[3] = {1, 2, 3};
  for (uint32_t mode = 0; mode < mode_count; mode++) {
    snprintf(body + strlen(body), sizeof body - strlen(body),
             "if (ARGUMENT(int, 1) == %u) RESULT(%s) = convert_%s%s(ARGUMENT(%s, 0));", mode,
             to->name, to->name, modes[mode].suffix, from->name);
    for (uint32_t index = 0; index < VALUE_COUNT; index++) {
      samples[mode * VALUE_COUNT + index] =
          (struct sample){.arguments = {random_pattern(from, seed), mode}};
    }
  }
  evaluate(target, body, samples, mode_count * VALUE_COUNT);
  for (struct sample *sample = samples; sample < samples + mode_count * VALUE_COUNT; sample++) {
    const struct mode *mode = &modes[sample->arguments[1]];
    long double argument = value_of(from, sample->arguments[0]);
    long double actual = value_of(to, sample->result);
    long double expected = argument;
    bool is_flushed = target->flushes_float_denormals && from->is_float && from->bits == 32 &&
                      fabsl(argument) < 0x1p-126 && actual == 0;
    if (is_flushed || !find_expected(from, to, mode, &expected) ||
        (isnan(expected) && isnan(actual))) {
      continue;
    }
    if (actual != expected || (to->is_float && signbit(actual) != signbit(expected))) {
      ck_abort_msg("%s: convert_%s%s((%s)%La) is %La, not %La", target->name, to->name,
                   mode->suffix, from->name, argument, actual, expected);
    }
  }
}

static bool has_type(const struct target *target, const struct type *type) {
  return !type->is_float || type->bits < 64 || target->has_double;
}

START_TEST(conversions_round_and_saturate) {
  const struct type *from = &types[_i / ARRAY_LENGTH(types)];
  const struct type *to = &types[_i % ARRAY_LENGTH(types)];
  for (size_t index = 0; index < target_count(); index++) {
    if (has_type(target_at(index), from) && has_type(target_at(index), to)) {
      check_pair(target_at(index), from, to);
    }
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, conversions_round_and_saturate, 0,
                      ARRAY_LENGTH(types) * ARRAY_LENGTH(types));
}
