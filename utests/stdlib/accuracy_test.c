// Each math function against MPFR, within the bound that OpenCL gives it, on special values and
// seeded random ones. CRULLER_SAMPLES sets how many.
#include "ir/fold.h"
#include "utests/stdlib/evaluate.h"
#include "utests/suite.h"

#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SAMPLES = 1024, PRECISION = 128, GUARD_DIGITS = 32 };

static const struct format {
  const char *name;
  unsigned bits;
  int digits;
  int largest_exponent;
} formats[] = {{"half", 16, 11, 15}, {"float", 32, 24, 127}, {"double", 64, 53, 1023}};

static int degrees(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  mpfr_const_pi(result, mode);
  mpfr_div(result, x, result, mode);
  return mpfr_mul_ui(result, result, 180, mode);
}

static int radians(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  mpfr_const_pi(result, mode);
  mpfr_mul(result, x, result, mode);
  return mpfr_div_ui(result, result, 180, mode);
}

static int rsqrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  mpfr_sqrt(result, x, mode);
  return mpfr_ui_div(result, 1, result, mode);
}

static int logarithm_base(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  return mpfr_set_d(result, logb(mpfr_get_d(x, mode)), mode);
}

static int mantissa(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  mpfr_exp_t exponent = 0;
  return mpfr_frexp(&exponent, result, x, mode);
}

static int exponent(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  return mpfr_set_si(result, mpfr_regular_p(x) ? mpfr_get_exp(x) : 0, mode);
}

static int fraction(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  double whole = 0;
  return mpfr_set_d(result, modf(mpfr_get_d(x, mode), &whole), mode);
}

// OpenCL leaves powr(1, NaN) a NaN.
static int positive_power(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
  return mpfr_nan_p(y) ? mpfr_set(result, y, mode) : mpfr_powr(result, x, y, mode);
}

// The last 7 bits of remquo's quotient, with its sign.
static int quotient(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
  long low = 0;
  mpfr_remquo(result, &low, x, y, mode);
  return mpfr_set_si(result, mpfr_nan_p(result) ? 0 : low % 128, mode);
}

static int product_less_factor(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
  return mpfr_fms(result, x, y, x, mode);
}

static int length(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
  mpfr_fmma(result, x, x, y, y, mode);
  return mpfr_sqrt(result, result, mode);
}

// The first component. An infinite vector points along its infinite components.
static int normalized(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
  length(result, x, y, mode);
  if (mpfr_inf_p(result)) {
    double size = !mpfr_inf_p(x) ? 0 : mpfr_inf_p(y) ? M_SQRT1_2 : 1;
    return mpfr_set_d(result, copysign(size, mpfr_get_d(x, mode)), mode);
  }
  return mpfr_zero_p(result) ? mpfr_set(result, x, mode) : mpfr_div(result, x, result, mode);
}

// It is unspecified at the poles, where this gives 0.
static int gamma_sign(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  int sign = 0;
  mpfr_lgamma(result, &sign, x, mode);
  return mpfr_set_si(result, mpfr_number_p(result) ? sign : 0, mode);
}

static double next_after(const struct format *format, double x, double y) {
  if (x == y || isunordered(x, y)) {
    return x == y ? y : NAN;
  }
  uint64_t pattern = ir_encode_float(format->bits, x == 0 ? copysign(0, y) : x);
  return ir_decode_float(format->bits, pattern + (x == 0 || (y > x) == (x > 0) ? 1 : -1));
}

static double floor_fraction(const struct format *format, double x, double y) {
  (void)y;
  if (x == 0 || !isfinite(x)) {
    return isnan(x) ? x : copysign(0, x);
  }
  double rest = ir_decode_float(format->bits, ir_encode_float(format->bits, x - floor(x)));
  return fmin(rest, next_after(format, 1, 0));
}

static double larger_magnitude(const struct format *format, double x, double y) {
  (void)format;
  return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}

static double smaller_magnitude(const struct format *format, double x, double y) {
  (void)format;
  return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

// `expression` may use x, y, the integer n, the pair v of x and y, and `written` and `integer` as
// places.
static const struct function {
  const char *expression;
  double ulps[3]; // by format; 0 for exact, and 0.5 for correctly rounded
  int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
  int (*with_integer)(mpfr_ptr, mpfr_srcptr, long, mpfr_rnd_t);
  double (*in_format)(const struct format *, double, double);
  bool has_either_zero;
} functions[] = {
    {"acos(x)", {2, 4, 4}, .unary = mpfr_acos},
    {"acosh(x)", {2, 4, 4}, .unary = mpfr_acosh},
    {"acospi(x)", {2, 5, 5}, .unary = mpfr_acospi},
    {"asin(x)", {2, 4, 4}, .unary = mpfr_asin},
    {"asinh(x)", {2, 4, 4}, .unary = mpfr_asinh},
    {"asinpi(x)", {2, 5, 5}, .unary = mpfr_asinpi},
    {"atan(x)", {2, 5, 5}, .unary = mpfr_atan},
    {"atan2(x, y)", {2, 6, 6}, .binary = mpfr_atan2},
    {"atan2pi(x, y)", {2, 6, 6}, .binary = mpfr_atan2pi},
    {"atanh(x)", {2, 5, 5}, .unary = mpfr_atanh},
    {"atanpi(x)", {2, 5, 5}, .unary = mpfr_atanpi},
    {"cbrt(x)", {2, 2, 2}, .unary = mpfr_cbrt},
    {"ceil(x)", {0, 0, 0}, .unary = mpfr_rint_ceil},
    {"copysign(x, y == y ? y : 1)", {0, 0, 0}, .binary = mpfr_copysign},
    {"cos(x)", {2, 4, 4}, .unary = mpfr_cos},
    {"cosh(x)", {2, 4, 4}, .unary = mpfr_cosh},
    {"cospi(x)", {2, 4, 4}, .unary = mpfr_cospi},
    {"degrees(x)", {2, 2, 2}, .unary = degrees},
    {"erf(x)", {4, 16, 16}, .unary = mpfr_erf},
    {"erfc(x)", {4, 16, 16}, .unary = mpfr_erfc},
    {"exp(x)", {2, 3, 3}, .unary = mpfr_exp},
    {"exp10(x)", {2, 3, 3}, .unary = mpfr_exp10},
    {"exp2(x)", {2, 3, 3}, .unary = mpfr_exp2},
    {"expm1(x)", {2, 3, 3}, .unary = mpfr_expm1},
    {"fabs(x)", {0, 0, 0}, .unary = mpfr_abs},
    {"fdim(x, y)", {0.5, 0.5, 0.5}, .binary = mpfr_dim},
    {"floor(x)", {0, 0, 0}, .unary = mpfr_rint_floor},
    {"fma(x, y, -x)", {0.5, 0.5, 0.5}, .binary = product_less_factor},
    {"fmax(x, y)", {0, 0, 0}, .binary = mpfr_max, .has_either_zero = true},
    {"fmin(x, y)", {0, 0, 0}, .binary = mpfr_min, .has_either_zero = true},
    {"fmod(x, y)", {0, 0, 0}, .binary = mpfr_fmod},
    {"fract(x, &written)", {0, 0, 0}, .in_format = floor_fraction},
    {"fract(x, &written), written", {0, 0, 0}, .unary = mpfr_rint_floor},
    {"frexp(x, &integer)", {0, 0, 0}, .unary = mantissa},
    {"frexp(x, &integer), integer", {0, 0, 0}, .unary = exponent},
    {"hypot(x, y)", {2, 4, 4}, .binary = mpfr_hypot},
    {"integer = ilogb(x), x != x ? (integer == FP_ILOGBNAN ? NAN : 0)"
     ": integer == FP_ILOGB0 ? -INFINITY : integer == INT_MAX ? INFINITY : integer",
     {0, 0, 0},
     .unary = logarithm_base},
    {"ldexp(x, n)", {0.5, 0.5, 0.5}, .with_integer = mpfr_mul_2si},
    {"length(v)", {1.25, 3.75, 3.75}, .binary = length},
    {"lgamma_r(x, &integer), isfinite(x) && (x > 0 || x != rint(x)) ? integer : 0",
     {0, 0, 0},
     .unary = gamma_sign},
    {"log(x)", {2, 3, 3}, .unary = mpfr_log},
    {"log10(x)", {2, 3, 3}, .unary = mpfr_log10},
    {"log1p(x)", {2, 2, 2}, .unary = mpfr_log1p},
    {"log2(x)", {2, 3, 3}, .unary = mpfr_log2},
    {"logb(x)", {0, 0, 0}, .unary = logarithm_base},
    {"maxmag(x, y)", {0, 0, 0}, .in_format = larger_magnitude, .has_either_zero = true},
    {"minmag(x, y)", {0, 0, 0}, .in_format = smaller_magnitude, .has_either_zero = true},
    {"modf(x, &written)", {0, 0, 0}, .unary = fraction},
    {"modf(x, &written), written", {0, 0, 0}, .unary = mpfr_rint_trunc},
    {"nextafter(x, y)", {0, 0, 0}, .in_format = next_after},
    {"normalize(v).x", {3, 4, 4}, .binary = normalized},
    {"pow(x, y)", {4, 16, 16}, .binary = mpfr_pow},
    {"pown(x, n)", {4, 16, 16}, .with_integer = mpfr_pow_si},
    {"powr(x, y)", {4, 16, 16}, .binary = positive_power},
    {"radians(x)", {2, 2, 2}, .unary = radians},
    {"remainder(x, y)", {0, 0, 0}, .binary = mpfr_remainder},
    {"remquo(x, y, &integer)", {0, 0, 0}, .binary = mpfr_remainder},
    {"remquo(x, y, &integer), integer % 128", {0, 0, 0}, .binary = quotient},
    {"rint(x)", {0, 0, 0}, .unary = mpfr_rint_roundeven},
    {"rootn(x, n)", {4, 16, 16}, .with_integer = mpfr_rootn_si},
    {"round(x)", {0, 0, 0}, .unary = mpfr_rint_round},
    {"rsqrt(x)", {1, 2, 2}, .unary = rsqrt},
    {"sin(x)", {2, 4, 4}, .unary = mpfr_sin},
    {"sincos(x, &written)", {2, 4, 4}, .unary = mpfr_sin},
    {"sincos(x, &written), written", {2, 4, 4}, .unary = mpfr_cos},
    {"sinh(x)", {2, 4, 4}, .unary = mpfr_sinh},
    {"sinpi(x)", {2, 4, 4}, .unary = mpfr_sinpi},
    {"sqrt(x)", {1, 3, 0.5}, .unary = mpfr_sqrt},
    {"tan(x)", {2, 5, 5}, .unary = mpfr_tan},
    {"tanh(x)", {2, 5, 5}, .unary = mpfr_tanh},
    {"tanpi(x)", {2, 6, 6}, .unary = mpfr_tanpi},
    {"tgamma(x)", {4, 16, 16}, .unary = mpfr_gamma},
    {"trunc(x)", {0, 0, 0}, .unary = mpfr_rint_trunc},
    {"x / y", {1, 2.5, 0.5}, .binary = mpfr_div},
};

enum { SPECIAL_COUNT = 22 };

static double special(const struct format *format, unsigned index) {
  double least_normal = ldexp(1, 1 - format->largest_exponent);
  double magnitudes[SPECIAL_COUNT / 2] = {
      0,
      0.5,
      1,
      1.5,
      2,
      3,
      least_normal,
      ldexp(least_normal, 1 - format->digits),
      INFINITY,
      NAN,
      ldexp(2 - ldexp(1, 1 - format->digits), format->largest_exponent)};
  return index % 2 ? -magnitudes[index / 2] : magnitudes[index / 2];
}

// Any bits at all, or a number where functions tend to have their trouble.
static double random_number(const struct format *format, unsigned short seed[3]) {
  uint64_t bits = (uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed);
  double unit = (double)(int64_t)bits * 0x1p-63;
  switch (nrand48(seed) % 8) {
  case 0:
    return 1 + ldexp(unit, -(int)(nrand48(seed) % format->digits));
  case 1:
    return M_PI_2 * round(ldexp(unit, (int)(nrand48(seed) % 20)));
  case 2:
    return unit * (format->largest_exponent + format->digits);
  case 3:
  case 4:
    return ldexp(unit, (int)(nrand48(seed) % 12) - 5);
  case 5:
    return ldexp(unit, 2 - format->largest_exponent);
  default: {
    double any = ir_decode_float(format->bits, bits & low_bits(format->bits));
    return isnan(any) ? NAN : any;
  }
  }
}

static int32_t random_integer(unsigned short seed[3]) {
  int32_t any = (int32_t)jrand48(seed);
  return any >> (nrand48(seed) % 2 ? 28 : nrand48(seed) % 32);
}

static void make_samples(struct sample *samples, uint32_t count, const struct function *function,
                         const struct format *format) {
  unsigned short seed[3] = {1, 2, 3};
  uint32_t special_count = function->unary ? SPECIAL_COUNT : SPECIAL_COUNT * SPECIAL_COUNT;
  for (uint32_t index = 0; index < count; index++) {
    bool is_special = index < special_count;
    double x = is_special ? special(format, index % SPECIAL_COUNT) : random_number(format, seed);
    double y = is_special ? special(format, index / SPECIAL_COUNT) : random_number(format, seed);
    int32_t n = is_special ? (int32_t)index / SPECIAL_COUNT - 10 : random_integer(seed);
    samples[index] = (struct sample){.arguments = {ir_encode_float(format->bits, x),
                                                   ir_encode_float(format->bits, y), (uint32_t)n}};
  }
}

// Infinity counts as the power of two after the largest number.
static double error_in_ulps(const struct format *format, mpfr_srcptr exact, double actual,
                            bool has_either_zero) {
  if (mpfr_nan_p(exact) || isnan(actual)) {
    return mpfr_nan_p(exact) && isnan(actual) ? 0 : INFINITY;
  }
  bool signs_differ = !mpfr_signbit(exact) != !signbit(actual);
  if (mpfr_inf_p(exact) || (mpfr_zero_p(exact) && actual == 0)) {
    bool is_same = mpfr_cmp_d(exact, actual) == 0 && (!signs_differ || has_either_zero);
    return is_same ? 0 : INFINITY;
  }
  long scale = mpfr_zero_p(exact) ? LONG_MIN : mpfr_get_exp(exact) - 1;
  if (isinf(actual) && !signs_differ && scale > format->largest_exponent) {
    return 0;
  }
  MPFR_DECL_INIT(difference, PRECISION);
  mpfr_set_d(difference, actual, MPFR_RNDN);
  if (isinf(actual)) {
    mpfr_set_si_2exp(difference, actual < 0 ? -2 : 2, format->largest_exponent, MPFR_RNDN);
  }
  mpfr_sub(difference, difference, exact, MPFR_RNDN);
  scale = MAX(scale, 1 - format->largest_exponent);
  mpfr_mul_2si(difference, difference, format->digits - 1 - scale, MPFR_RNDN);
  return fabs(mpfr_get_d(difference, MPFR_RNDN));
}

static double argument_of(const struct format *format, const struct sample *sample,
                          unsigned index) {
  return ir_decode_float(format->bits, sample->arguments[index]);
}

static void find_exact(mpfr_ptr exact, const struct function *function, const struct format *format,
                       const struct sample *sample) {
  MPFR_DECL_INIT(x, 64);
  MPFR_DECL_INIT(y, 64);
  mpfr_set_d(x, argument_of(format, sample, 0), MPFR_RNDN);
  mpfr_set_d(y, argument_of(format, sample, 1), MPFR_RNDN);
  if (function->unary) {
    function->unary(exact, x, MPFR_RNDN);
  } else if (function->binary) {
    function->binary(exact, x, y, MPFR_RNDN);
  } else if (function->in_format) {
    double result =
        function->in_format(format, argument_of(format, sample, 0), argument_of(format, sample, 1));
    mpfr_set_d(exact, result, MPFR_RNDN);
  } else {
    function->with_integer(exact, x, (int32_t)sample->arguments[2], MPFR_RNDN);
  }
}

// OpenCL lets a device without denormals take any such argument as a zero, and give one for such a
// result.
static double error_with_flushing(const struct function *function, const struct format *format,
                                  const struct sample *sample) {
  mpfr_t exact;
  mpfr_init2(exact, format->digits + GUARD_DIGITS);
  double actual = ir_decode_float(format->bits, sample->result);
  double least = INFINITY;
  for (unsigned flushed = 0; flushed < 4; flushed++) {
    struct sample seen = *sample;
    for (unsigned index = 0; index < 2; index++) {
      if (flushed >> index & 1 && fabs(argument_of(format, sample, index)) < FLT_MIN) {
        seen.arguments[index] &= UINT32_C(1) << 31;
      }
    }
    find_exact(exact, function, format, &seen);
    bool is_flushed = fabs(actual) < FLT_MIN && fabs(mpfr_get_d(exact, MPFR_RNDZ)) < FLT_MIN;
    least = MIN(least,
                is_flushed ? 0 : error_in_ulps(format, exact, actual, function->has_either_zero));
  }
  mpfr_clear(exact);
  return least;
}

struct run {
  const struct target *target;
  struct sample *samples;
  const struct sample *worst;
  double worst_error;
};

// MPFR takes most of the time, so each exact result serves every target.
static void check_runs(struct run *runs, size_t run_count, const struct function *function,
                       const struct format *format, uint32_t count) {
  mpfr_t exact;
  mpfr_init2(exact, format->digits + GUARD_DIGITS);
  for (uint32_t index = 0; index < count; index++) {
    find_exact(exact, function, format, &runs->samples[index]);
    for (struct run *run = runs; run < runs + run_count; run++) {
      double actual = ir_decode_float(format->bits, run->samples[index].result);
      double error = error_in_ulps(format, exact, actual, function->has_either_zero);
      if (error > function->ulps[format - formats] && format->bits == 32 &&
          run->target->flushes_float_denormals) {
        error = error_with_flushing(function, format, &run->samples[index]);
      }
      run->worst = error >= run->worst_error ? &run->samples[index] : run->worst;
      run->worst_error = MAX(error, run->worst_error);
    }
  }
  for (const struct run *run = runs; run < runs + run_count; run++) {
    const struct sample *worst = run->worst;
    find_exact(exact, function, format, worst);
    ck_assert_msg(run->worst_error <= function->ulps[format - formats],
                  "%s %s %s is %.3g ULP off at x=%a y=%a n=%d: %a, not %a", run->target->name,
                  format->name, function->expression, run->worst_error,
                  argument_of(format, worst, 0), argument_of(format, worst, 1),
                  (int32_t)worst->arguments[2], ir_decode_float(format->bits, worst->result),
                  mpfr_get_d(exact, MPFR_RNDN));
    free(run->samples);
  }
  mpfr_clear(exact);
}

START_TEST(functions_keep_their_bounds) {
  const struct function *function = &functions[_i / ARRAY_LENGTH(formats)];
  const struct format *format = &formats[_i % ARRAY_LENGTH(formats)];
  const char *asked = getenv("CRULLER_SAMPLES");
  uint32_t count = asked ? align_up(strtoul(asked, NULL, 10), 64) : DEFAULT_SAMPLES;
  char body[512];
  snprintf(body, sizeof body,
           "typedef %s T; T x = ARGUMENT(T, 0), y = ARGUMENT(T, 1), written; %s2 v = {x, y};"
           "int n = ARGUMENT(int, 2), integer; RESULT(T) = (%s);",
           format->name, format->name, function->expression);
  struct run *runs = calloc(target_count(), sizeof *runs);
  size_t run_count = 0;
  for (size_t index = 0; index < target_count(); index++) {
    if (format->bits < 64 || target_at(index)->has_double) {
      struct run *run = &runs[run_count++];
      *run =
          (struct run){.target = target_at(index), .samples = calloc(count, sizeof(struct sample))};
      make_samples(run->samples, count, function, format);
      evaluate(run->target, body, run->samples, count);
    }
  }
  check_runs(runs, run_count, function, format, count);
  free(runs);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, functions_keep_their_bounds, 0,
                      ARRAY_LENGTH(functions) * ARRAY_LENGTH(formats));
}
