// The arithmetic of vector instructions, as functions from rows of lanes to rows of lanes.
// They know nothing of encodings, modifiers or denormal modes, which are the work of vector.c.
#ifndef SIM_AMDGPU_LANES_H
#define SIM_AMDGPU_LANES_H

#include "sim/amdgpu/wave.h"
#include "support/rounding.h"

#include <math.h>

struct lanes {
  const uint32_t *sources[VECTOR_SOURCES]; // a lane mask comes as a row of ones and zeros
  uint32_t *result;                        // may be a source
  uint32_t *flags;                         // a lane mask to be, as ones and zeros
  uint64_t active;                         // the other lanes' results are ignored
  uint32_t half_count;                     // halves of a wave, up to the last active lane
  // The relations of a comparison; which factors of a dot product are signed; whether a sine takes
  // any angle.
  uint32_t variant;
  uint32_t mode;
};

// Each gives NULL for an opcode that is not its own. To saturate is to obey the clamp bit.
lane_function *sim_amdgpu_integer_function(enum amdgpu_opcode opcode, bool saturates);
lane_function *sim_amdgpu_float_function(enum amdgpu_opcode opcode);
lane_function *sim_amdgpu_comparison_function(enum amdgpu_opcode opcode);

// Conversions of halves without calls or branches, so that loops over them vectorise.
enum {
  HALF_INFINITY = 0x7c00,
  HALF_QUIET = 0x200,
  HALF_SHIFT = 13,
  HALF_REBIAS = (127 - 15) << 10
};

static inline float widen_half(uint32_t half) {
  int32_t magnitude = (int32_t)(half & INT16_MAX);
  uint32_t bits = (magnitude + (magnitude >= HALF_INFINITY ? 2 : 1) * HALF_REBIAS) << HALF_SHIFT;
  bits = magnitude & HALF_INFINITY ? bits : float_to_bits((float)magnitude * 0x1p-24F);
  return float_from_bits(bits | (half & 0x8000) << 16);
}

// The host must be in the mode's rounding: adding a large power of two drops the extra bits.
static inline uint32_t round_half(double value, uint32_t mode) {
  uint32_t bits = float_to_bits((float)value);
  double magnitude = fabs(value) < 0x1p16 ? fabs(value) : 0x1p16;
  uint64_t exponent = double_to_bits(magnitude > 0x1p-14 ? magnitude : 0x1p-14) >> 52 << 52;
  double large = copysign(double_from_bits(exponent) * 0x1p42, value);
  float rounded = fabsf((float)(copysign(magnitude, value) + large - large));
  uint32_t half = rounded < 0x1p-14F ? (uint32_t)(int32_t)(rounded * 0x1p24F)
                                     : (float_to_bits(rounded) >> HALF_SHIFT) - HALF_REBIAS;
  uint32_t rounding = mode >> MODE_ROUNDING_16_64_SHIFT & 3;
  uint32_t stays_finite = ((mode & MODE_HALF_OVERFLOW_CLAMPS) != 0) |
                          (rounding == HSA_ROUND_TO_ZERO) |
                          (rounding == (bits >> 31 ? HSA_ROUND_UP : HSA_ROUND_DOWN));
  half -= (half == HALF_INFINITY) & stays_finite & (fabs(value) < INFINITY);
  return ((bits & INT32_MAX) > 0x7f800000 ? (bits >> HALF_SHIFT & INT16_MAX) | HALF_QUIET : half) |
         (bits >> 16 & 0x8000);
}

// For each type of operand: its C type, how to read it, and how to write it. A half is computed as
// a double, which is wide enough for one more rounding to do no harm.
typedef uint32_t lane_none, lane_u32, lane_u24, lane_u16, lane_flag;
typedef int32_t lane_i32, lane_i24, lane_i16;
typedef uint64_t lane_u64;
typedef int64_t lane_i64;
typedef float lane_f32, lane_f16;
typedef double lane_f64;

#define READ_none(rows) ((void)(rows), 0)
#define READ_u32(rows) (rows)[lane]
#define READ_i32(rows) (int32_t)(rows)[lane]
#define READ_u24(rows) ((rows)[lane] & 0xffffff)
#define READ_i24(rows) ((int32_t)((rows)[lane] << 8) >> 8)
#define READ_u16(rows) (uint16_t)(rows)[lane]
#define READ_i16(rows) (int16_t)(rows)[lane]
#define READ_u64(rows) lane_pair(rows, lane)
#define READ_i64(rows) (int64_t)lane_pair(rows, lane)
#define READ_f16(rows) widen_half((rows)[lane])
#define READ_f32(rows) float_from_bits((rows)[lane])
#define READ_f64(rows) double_from_bits(lane_pair(rows, lane))

#define WRITE_flag(value) (flags[lane] = (value))
#define WRITE_u32(value) (result[lane] = (uint32_t)(value))
#define WRITE_i32 WRITE_u32
#define WRITE_u16(value) (result[lane] = (uint16_t)(value))
#define WRITE_i16 WRITE_u16
#define WRITE_u64(value) set_lane_pair(result, lane, value)
#define WRITE_i64 WRITE_u64
#define WRITE_f16(value) (result[lane] = round_half(value, mode))
#define WRITE_f32(value) (result[lane] = float_to_bits(value))
#define WRITE_f64(value) set_lane_pair(result, lane, double_to_bits(value))

// The two ways to run a body: on every lane, for what the host can vectorise, or on the active
// ones.
#define PREFIX_VECTOR SIM_VECTORIZED
#define LOOP_VECTOR                                                                                \
  for (size_t start = 0; start < lane_count; start += HALF_WAVE)                                   \
  SIM_INDEPENDENT_LANES for (size_t step = 0, lane = start; step < HALF_WAVE; step++, lane++)
#define PREFIX_SINGLE
#define LOOP_SINGLE EACH_LANE_OF (lane, lanes->active)

#define LANE_LOCAL __attribute__((unused))

// Defines a lane_function whose body sees the sources of one lane as `a`, `b` and `c`.
#define DEFINE_LANES(function, way, first, second, third, body)                                    \
  PREFIX_##way static void function(const struct lanes *lanes) {                                   \
    const uint32_t *first_rows = lanes->sources[0];                                                \
    const uint32_t *second_rows = lanes->sources[1];                                               \
    const uint32_t *third_rows = lanes->sources[2];                                                \
    LANE_LOCAL uint32_t *result = lanes->result;                                                   \
    LANE_LOCAL uint32_t *flags = lanes->flags;                                                     \
    LANE_LOCAL uint32_t mode = lanes->mode;                                                        \
    LANE_LOCAL uint32_t variant = lanes->variant;                                                  \
    LANE_LOCAL size_t lane_count = (size_t)lanes->half_count * HALF_WAVE;                          \
    LOOP_##way {                                                                                   \
      LANE_LOCAL lane_##first a = READ_##first(first_rows);                                        \
      LANE_LOCAL lane_##second b = READ_##second(second_rows);                                     \
      LANE_LOCAL lane_##third c = READ_##third(third_rows);                                        \
      body;                                                                                        \
    }                                                                                              \
  }

#endif
