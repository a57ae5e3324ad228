// Float exponentials, logarithms and powers, with no tables and no branches.
//
// OpenCL allows 3 ULP. Gen's manual gives its exp2 all of that, and its log2 an absolute error, so
// the plain versions use polynomials, which are minimax fits of the relative error. The estimates
// flush denormals, so those are scaled out of the way.
#include "stdlib/library.clh"

#define LOG2_10 (M_LN10 / M_LN2)
#define LOG10_2 (M_LN2 / M_LN10)

// Beyond `limit` every result is 0 or infinity. A NaN passes.
static float bound(float x, float limit) {
  return magnitude(x) > limit ? with_sign(limit, x) : x;
}

// ldexp, for an exponent of at most 252 either way, where the hardware has none.
static float scale_moderately(float x, int exponent) {
  uint first = (uint)(exponent >> 1) << 23;
  return x * as_float(as_uint(1.0f) + first) * as_float(as_uint(1.0f) + ((uint)exponent << 23) - first);
}

// x as a whole number of steps, each of which doubles the result, and what is left of it.
typedef struct {
  float bounded;
  float whole;
  float factors[2]; // normal, and together 2 to the `whole`
} steps;

// Adding a large number rounds, and leaves a biased exponent in the sum's low bits. The second factor
// also brings back a NaN, which the bounds drop.
static steps count_steps(float x, float limit, float steps_per_unit) {
  float bounded = smaller(larger(x, -limit), limit);
  float shifter = x < 0 ? 0x1.8p23f + 127 + 64 : 0x1.8p23f + 127 - 64;
  float shifted = fused(bounded, steps_per_unit, shifter);
  return (steps){.bounded = bounded,
                 .whole = shifted - shifter,
                 .factors = {as_float(as_uint(shifted) << 23), x < 0 ? 0x1p-64f : x + 0x1p64f}};
}

// e to the `rest` times `unit`, which is within ln(2) / 2 of zero, times the steps.
static float scaled_exponential(float rest, double unit, steps taken) {
  double square = unit * unit;
  float sum = fused((float)(0x1.6a4efp-10 * square * square * square), rest,
                    (float)(0x1.123982p-7 * square * square * unit));
  sum = fused(sum, rest, (float)(0x1.5558aep-5 * square * square));
  sum = fused(sum, rest, (float)(0x1.555492p-3 * square * unit));
  sum = fused(sum, rest, (float)(0x1.fffffcp-2 * square));
  sum = fused(sum, rest, (float)unit);
  return fused(sum, rest, 1.0f) * taken.factors[0] * taken.factors[1];
}

float TYPED(exp, float)(float x) {
  steps taken = count_steps(x, 110, M_LOG2E_F);
  float rest = fused(taken.whole, -TAIL(M_LN2), fused(taken.whole, -HEAD(M_LN2), taken.bounded));
  return scaled_exponential(rest, 1, taken);
}

float TYPED(exp10, float)(float x) {
  steps taken = count_steps(x, 48, HEAD(LOG2_10));
  float rest = fused(taken.whole, -TAIL(LOG10_2), fused(taken.whole, -HEAD(LOG10_2), taken.bounded));
  return scaled_exponential(rest, M_LN10, taken);
}

float TYPED(exp2, float)(float x) {
  steps taken = count_steps(x, 160, 1);
  return scaled_exponential(taken.bounded - taken.whole, M_LN2, taken);
}

float TYPED(estimated_exp2, float)(float x) {
  bool is_tiny = x < -126;
  return estimate_exp2(x + (is_tiny ? 64.0f : 0.0f)) * (is_tiny ? 0x1p-64f : 1.0f);
}

// 2 to the x * (head + tail).
static float estimated_exponential(float x, float head, float tail) {
  float whole = round_to_even(x * head);
  return scale(estimate_exp2(fused(x, tail, fused(x, head, -whole))), (int)whole);
}

float TYPED(estimated_exp, float)(float x) {
  return estimated_exponential(bound(x, 110), HEAD(M_LOG2E), TAIL(M_LOG2E));
}

float TYPED(estimated_exp10, float)(float x) {
  return estimated_exponential(bound(x, 48), HEAD(LOG2_10), TAIL(LOG2_10));
}

// A number as 2 to the `exponent`, times a mantissa between the roots of 1/2 and 2.
typedef struct {
  float mantissa;
  // Not finite unless the number is positive and finite. It is then the whole logarithm.
  float exponent;
} factors;

static factors factorize(float x) {
  bool is_tiny = x < FLT_MIN;
  x *= is_tiny ? 0x1p32f : 1.0f;
  int exponent = (int)(as_uint(x) - as_uint(M_SQRT1_2_F)) >> 23;
  bool is_ordinary = as_uint(x) - as_uint(FLT_MIN) < as_uint(INFINITY) - as_uint(FLT_MIN);
  float special = estimate_log2(x);
  float ordinary = exponent - (is_tiny ? 32 : 0);
  return (factors){.mantissa = as_float(as_uint(x) - ((uint)exponent << 23)),
                   .exponent = is_ordinary ? ordinary : special};
}

// ln(1 + offset) - offset
static float logarithm_beyond_first_term(float offset) {
  float sum = fused(0x1.65f7fap-4f, offset, -0x1.250e9ap-3f);
  sum = fused(sum, offset, 0x1.317fbep-3f);
  sum = fused(sum, offset, -0x1.535b12p-3f);
  sum = fused(sum, offset, 0x1.98d328p-3f);
  sum = fused(sum, offset, -0x1.0004acp-2f);
  sum = fused(sum, offset, 0x1.5556f2p-2f);
  sum = fused(sum, offset, -0x1.fffffap-2f);
  return sum * offset * offset;
}

// To the base whose logarithms of e and of 2 are given.
static float logarithm(float x, double of_e, double of_two) {
  factors parts = factorize(x);
  float offset = parts.mantissa - 1;
  float rest = logarithm_beyond_first_term(offset);
  if (of_e != 1) {
    rest = fused(offset, TAIL(of_e), rest * HEAD(of_e));
  }
  return fused(parts.exponent, HEAD(of_two), fused(offset, HEAD(of_e), rest));
}

float TYPED(log, float)(float x) {
  return logarithm(x, 1, M_LN2);
}

float TYPED(log2, float)(float x) {
  return logarithm(x, M_LOG2E, 1);
}

float TYPED(log10, float)(float x) {
  return logarithm(x, M_LOG10E, LOG10_2);
}

float TYPED(estimated_log2, float)(float x) {
  bool is_tiny = x < FLT_MIN;
  return estimate_log2(x * (is_tiny ? 0x1p32f : 1.0f)) - (is_tiny ? 32.0f : 0.0f);
}

float TYPED(estimated_log, float)(float x) {
  return TYPED(estimated_log2, float)(x) * M_LN2_F;
}

// The constant's two parts have one sign, so that an infinity stays one.
float TYPED(estimated_log10, float)(float x) {
  const float head = 0x1.344134p-2f;
  float binary = TYPED(estimated_log2, float)(x);
  return fused(binary, head, binary * (float)(LOG10_2 - head));
}

// log2 as a sum of two floats, from ln(m) = 2 atanh((m - 1) / (m + 1)). A power multiplies its
// error by up to 150, so it is good to about 29 bits.
static float2 wide_logarithm(float x) {
  factors parts = factorize(x);
  float offset = parts.mantissa - 1;
  float reciprocal = estimate_reciprocal(offset + 2);
  float ratio = offset * reciprocal;
  float ratio_tail = fused(-ratio, offset, fused(-2.0f, ratio, offset)) * reciprocal;
  float square = ratio * ratio;
  float series = fused(fused(0x1.31e12cp-3f, square, 0x1.995ed2p-3f), square, 0x1.55557ap-2f);
  float rest = fused(square, fused(series, ratio, ratio_tail), ratio_tail);

  const double factor = 2 * M_LOG2E;
  float leading = fused(ratio, HEAD(factor), parts.exponent);
  float lost = fused(ratio, HEAD(factor), parts.exponent - leading);
  float trailing = fused(rest, HEAD(factor), fused(ratio, TAIL(factor), lost));
  float head = leading + trailing;
  return (float2)(head == head ? head : parts.exponent, leading - head + trailing);
}

// x to the power of y plus `y_tail`, with the special cases of exp2(y * log2(x)).
// A constant `y_tail` is zero.
static float power(float x, float y, float y_tail, bool has_scale) {
  float2 binary = wide_logarithm(x);
  float product = y * binary.x;
  float whole = round_to_even(product);
  float rest = fused(y, binary.y, fused(y, binary.x, -whole));
  if (!__builtin_constant_p(y_tail)) {
    rest = fused(y_tail, binary.x, rest);
  }
  bool is_in_range = magnitude(product) < 160;
  float mantissa = estimate_exp2(is_in_range ? rest : product);
  int exponent = is_in_range ? (int)whole : 0;
  return has_scale ? scale(mantissa, exponent) : scale_moderately(mantissa, exponent);
}

float TYPED(powr, float)(float x, float y) {
  return power(x, y, 0, false);
}

float TYPED(estimated_powr, float)(float x, float y) {
  return power(x, y, 0, true);
}

static float with_sign_if_odd(float result, float x, bool is_odd) {
  return as_float(as_uint(result) | (as_uint(x) & (is_odd ? 0x80000000 : 0)));
}

// From |x| to the y.
static float finish_pow(float result, float x, float y) {
  bool is_whole = round_to_even(y) == y;
  bool is_odd = is_whole & (round_to_even(0.5f * y) != 0.5f * y);
  result = with_sign_if_odd(y == 0 || magnitude(x) == 1 ? 1.0f : result, x, is_odd);
  return ((x < 0) & (x > -INFINITY) & !is_whole) ? NAN : result;
}

float TYPED(pow, float)(float x, float y) {
  return finish_pow(power(magnitude(x), y, 0, false), x, y);
}

float TYPED(estimated_pow, float)(float x, float y) {
  return finish_pow(power(magnitude(x), y, 0, true), x, y);
}

float TYPED(pown, float)(float x, int n) {
  // Each part is exact as a float.
  float high = n & ~0xff;
  float low = n & 0xff;
  float y = high + low;
  float result = power(magnitude(x), y, high - y + low, true);
  return with_sign_if_odd(n == 0 ? 1.0f : result, x, n & 1);
}

float TYPED(rootn, float)(float x, int n) {
  float y = estimate_reciprocal(n);
  float result = power(magnitude(x), y, fused(-y, (float)n, 1.0f) * y, true);
  return ((n == 0) | ((x < 0) & !(n & 1))) ? NAN : with_sign_if_odd(result, x, n & 1);
}

// OpenCL's relaxed bounds for exp and the logarithms are still as low as 3 ULP, which only the
// better estimates meet. It lets exp10 and the powers be derived from exp2 and log2.
#define NATIVE_AND(variant, name, expression)                                                      \
  float TYPED(native_##name, float)(float x) {                                                     \
    return expression;                                                                             \
  }                                                                                                \
  float TYPED(variant##_##name, float)(float x) {                                                  \
    return expression;                                                                             \
  }

NATIVE_AND(relaxed_estimated, exp, estimate_exp2(M_LOG2E_F *x))
NATIVE_AND(relaxed, exp10, estimate_exp2(HEAD(LOG2_10) * x))
NATIVE_AND(relaxed_estimated, log, estimate_log2(x) * M_LN2_F)
NATIVE_AND(relaxed_estimated, log10, estimate_log2(x) * HEAD(LOG10_2))

float TYPED(relaxed_exp2, float)(float x) {
  return estimate_exp2(x);
}

float TYPED(relaxed_estimated_log2, float)(float x) {
  return estimate_log2(x);
}

float TYPED(native_powr, float)(float x, float y) {
  return estimate_exp2(y * estimate_log2(x));
}

float TYPED(relaxed_powr, float)(float x, float y) {
  return TYPED(native_powr, float)(x, y);
}

float TYPED(relaxed_pow, float)(float x, float y) {
  return finish_pow(TYPED(native_powr, float)(magnitude(x), y), x, y);
}
