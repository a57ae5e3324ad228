// Vector instructions on floats: a function for each row of float.def. They round as the host
// does, whose mode vector.c sets.
#include "sim/amdgpu/integers.h"
#include "sim/amdgpu/lanes.h"
#include "sim/amdgpu/masks.h"
#include "sim/amdgpu/special_functions.h"
#include "sim/floats.h"

#include <float.h>
#include <tgmath.h>

// A NaN loses to a number, unless it signals in IEEE mode. Negative zero is below positive zero.
#define DEFINE_ORDERING(name, real, bits, quiet_bit, beats, combine)                               \
  static inline real name(real first, real second, uint32_t mode) {                                \
    bits first_bits = real##_to_bits(first);                                                       \
    bits second_bits = real##_to_bits(second);                                                     \
    bits chosen = first == second                          ? first_bits combine second_bits        \
                  : (isnan(second) | (first beats second)) ? first_bits                            \
                                                           : second_bits;                          \
    bits signalling = mode & MODE_IEEE ? (quiet_bit) : 0;                                          \
    chosen =                                                                                       \
        (isnan(second) & ((~second_bits & signalling) != 0)) ? second_bits | signalling : chosen;  \
    chosen =                                                                                       \
        (isnan(first) & ((~first_bits & signalling) != 0)) ? first_bits | signalling : chosen;     \
    return real##_from_bits(chosen);                                                               \
  }
DEFINE_ORDERING(minimum_f32, float, uint32_t, 1U << 22, <, |)
DEFINE_ORDERING(maximum_f32, float, uint32_t, 1U << 22, >, &)
DEFINE_ORDERING(minimum_f64, double, uint64_t, UINT64_C(1) << 51, <, |)
DEFINE_ORDERING(maximum_f64, double, uint64_t, UINT64_C(1) << 51, >, &)
#define minimum_f16 minimum_f32
#define maximum_f16 maximum_f32

static inline float median(float left, float right, float third, uint32_t mode) {
  float low = minimum_f32(left, right, mode);
  return (isnan(left) | isnan(right) | isnan(third))
             ? minimum_f32(low, third, mode)
             : maximum_f32(low, minimum_f32(maximum_f32(left, right, mode), third, mode), mode);
}

// Whatever the rounding mode.
#define DEFINE_NEAREST_EVEN(real)                                                                  \
  static inline real nearest_even_##real(real value) {                                             \
    real below = floor(fabs(value));                                                               \
    real excess = fabs(value) - below;                                                             \
    bool is_odd = floor(below / 2) * 2 != below;                                                   \
    return copysign((excess * 2 > 1) | ((excess * 2 == 1) & is_odd) ? below + 1 : below, value);   \
  }
DEFINE_NEAREST_EVEN(float)
DEFINE_NEAREST_EVEN(double)

static inline float legacy_product(float first, float second) {
  return ((first == 0) | (second == 0)) ? 0 : first * second;
}

static inline double dot_product(uint32_t first, uint32_t second) {
  return (double)widen_half(first) * widen_half(second) +
         (double)widen_half(first >> 16) * widen_half(second >> 16);
}

static inline uint32_t flush_halves(uint32_t pair) {
  return pack_halves(sim_flush_half(pair), sim_flush_half(pair >> 16));
}

static inline double power_of_two(int32_t exponent) {
  return double_from_bits(((uint64_t)exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1));
}

static int exponent_of(double value) {
  int exponent = 0;
  if (isfinite(value)) {
    (void)frexp(value, &exponent);
  }
  return exponent;
}

// frexp's two results, without branches.
static inline bool is_ordinary(float value) {
  return (fabsf(value) > 0) & (fabsf(value) < INFINITY);
}

static inline uint32_t normal_bits(float value) {
  return float_to_bits(fabsf(value) < FLT_MIN ? value * 0x1p24F : value);
}

static inline float float_fraction(float value) {
  return is_ordinary(value)
             ? float_from_bits((normal_bits(value) & 0x807fffff) | float_to_bits(0.5F))
             : value;
}

static inline int32_t float_exponent(float value) {
  int32_t exponent =
      (int32_t)(normal_bits(value) >> 23 & 0xff) - (fabsf(value) < FLT_MIN ? 150 : 126);
  return is_ordinary(value) ? exponent : 0;
}

// The host converts only signed integers in its vector registers. Zero stays positive in any mode.
static inline double from_unsigned(uint32_t value) {
  return (double)(int32_t)(value >> 1) * 2 + (int32_t)(value & 1);
}

// Conversions to integers saturate, and make a NaN zero.
static inline int32_t to_signed(double value, int32_t greatest) {
  double least = -1.0 - greatest;
  value = isnan(value) ? 0 : value;
  value = value < least ? least : value;
  return (int32_t)(value > greatest ? greatest : value);
}

static inline uint32_t to_unsigned(double value, uint32_t greatest) {
  value = value > 0 ? value : 0;
  value = value > greatest ? greatest : value;
  return (uint32_t)(int32_t)(floor(value) + INT32_MIN) ^ 1U << 31;
}

static int32_t to_signed_norm(double value) {
  return MAX(to_signed(nearest_even_double(value * INT16_MAX), INT16_MAX), -INT16_MAX);
}

static uint32_t to_unsigned_norm(double value) {
  return to_unsigned(nearest_even_double(value * UINT16_MAX), UINT16_MAX);
}

// The manual promises 0.51, 1 and 2^29 units in the last place.
static double approximate_f16(double exact) {
  return sim_approximate_within(exact, fabs(exact) * 0.01 * 0x1p-11);
}

ALWAYS_INLINE float approximate_f32(double exact) {
  return sim_approximate_float(exact, 1);
}

ALWAYS_INLINE double approximate_f64(double exact) {
  return sim_approximate_within(exact, fabs(exact) * 0x1p-24);
}

// Of `turns` whole turns and `quarters` quarter turns. The manual states no accuracy. The error
// here is absolute, as it is from an interpolated table.
ALWAYS_INLINE double sine(float turns, int quarters, bool takes_any_angle) {
  float largest = takes_any_angle ? INFINITY : 256;
  // Infinities become NaN.
  float part = fabsf(turns) > largest ? turns * 0 + 0
               : turns == 0           ? turns
                                      : turns - nearest_even_float(turns);
  double reduced = quarters            ? 0.25 - fabs(part)
                   : fabs(part) > 0.25 ? copysign(0.5, part) - part
                                       : part;
  double angle = reduced * (2 * M_PI);
  double sum = 1;
#pragma GCC unroll 8
  for (int term = 16; term > 0; term -= 2) {
    sum = 1 - sum * (angle * angle * (1.0 / term / (term + 1)));
  }
  double result =
      sim_approximate_within(fabs(reduced) == 0.25 ? reduced * 4 : angle * sum, 0x1p-22);
  return fabs(result) > 1 ? copysign(1.0, result) : result;
}

// Far enough from the ends of its format that no step of a division by another such is special.
#define IS_TAME_f32(value) ((fabs(value) > 0x1p-40F) & (fabs(value) < 0x1p40F))
#define IS_TAME_f64(value) ((fabs(value) > 0x1p-300) & (fabs(value) < 0x1p300))

// Newton-Raphson steps must reach the correctly rounded reciprocal, which not every estimate of
// that accuracy allows where the fraction is all ones. The manual promises it of one step for
// floats, and AMD's correctly rounded division relies on it after two for doubles.
#define DEFINE_RECIPROCAL(type, real, step_count)                                                  \
  ALWAYS_INLINE real reciprocal_##type(real value) {                                               \
    real estimate = approximate_##type(1.0 / value);                                               \
    real refined = estimate;                                                                       \
    _Pragma("GCC unroll 2") for (int step = 0; step < (step_count); step++) {                      \
      refined = fma(refined, fma(-value, refined, (real)1), refined);                              \
    }                                                                                              \
    return refined == 1 / value ? estimate : 1 / value;                                            \
  }
DEFINE_RECIPROCAL(f32, float, 1)
DEFINE_RECIPROCAL(f64, double, 2)

SIM_VECTORIZED static bool has_any_flag(const struct lanes *lanes) {
  return (gather_mask(WAVE_LANES, lanes->flags) & lanes->active) != 0;
}

#define X(name, way, kind, first, second, third, value)                                            \
  DEFINE_LANES(compute_##name, way, first, second, third, WRITE_##kind(value))
#define USUALLY(name, kind, first, second, third, is_usual, usual_value, value)                    \
  X(name##_always, SINGLE, kind, first, second, third, value)                                      \
  X(name##_usually, VECTOR, kind, first, second, third, usual_value)                               \
  DEFINE_LANES(test_##name, VECTOR, first, second, third, WRITE_flag(!(is_usual)))                 \
  static void compute_##name(const struct lanes *lanes) {                                          \
    test_##name(lanes);                                                                            \
    (has_any_flag(lanes) ? compute_##name##_always : compute_##name##_usually)(lanes);             \
  }
#include "sim/amdgpu/float.def"
#undef X
#undef USUALLY

lane_function *sim_amdgpu_float_function(enum amdgpu_opcode opcode) {
  switch (opcode) {
#define X(name, ...)                                                                               \
  case AMDGPU_##name:                                                                              \
    return compute_##name;
#define USUALLY X
#include "sim/amdgpu/float.def"
#undef X
#undef USUALLY
  default:
    return NULL;
  }
}
