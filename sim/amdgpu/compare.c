// Vector comparisons: one function for each type, which is told the relations to accept.
#include "sim/amdgpu/lanes.h"

#define RELATION(a, b)                                                                             \
  ((a) < (b)    ? AMDGPU_LESS                                                                      \
   : (a) == (b) ? AMDGPU_EQUAL                                                                     \
   : (a) > (b)  ? AMDGPU_GREATER                                                                   \
                : AMDGPU_UNORDERED)

#define COMPARED_TYPES(X)                                                                          \
  X(u16, "U16")                                                                                    \
  X(i16, "I16")                                                                                    \
  X(f16, "F16")                                                                                    \
  X(u32, "U32")                                                                                    \
  X(i32, "I32")                                                                                    \
  X(f32, "F32")                                                                                    \
  X(u64, "U64")                                                                                    \
  X(i64, "I64")                                                                                    \
  X(f64, "F64")

#define X(type, suffix)                                                                            \
  DEFINE_LANES(compare_##type, VECTOR, type, type, none,                                           \
               WRITE_flag((RELATION(a, b) & variant) != 0))
COMPARED_TYPES(X)
#undef X

// The classes run from signalling and quiet NaN, through negative infinity, to positive infinity.
static inline uint32_t is_in_class(uint32_t bits, uint32_t fraction_bits, uint32_t classes) {
  uint32_t magnitude = bits & INT32_MAX;
  uint32_t least_normal = 1U << fraction_bits;
  uint32_t infinity = INT32_MAX & -least_normal;
  uint32_t rank = (magnitude > 0) + (magnitude >= least_normal) + (magnitude >= infinity);
  uint32_t class = magnitude > infinity ? magnitude >> (fraction_bits - 1) & 1
                   : bits >> 31         ? 5 - rank
                                        : 6 + rank;
  return classes >> class & 1;
}

// Each format is brought to 32 bits, keeping whether its fraction is zero.
DEFINE_LANES(classify_f16, VECTOR, u32, u32, none, WRITE_flag(is_in_class(a << 16, 26, b)))
DEFINE_LANES(classify_f32, VECTOR, u32, u32, none, WRITE_flag(is_in_class(a, 23, b)))
DEFINE_LANES(classify_f64, VECTOR, u64, u32, none,
             WRITE_flag(is_in_class((uint32_t)(a >> 32) | ((uint32_t)a != 0), 20, b)))

lane_function *sim_amdgpu_comparison_function(enum amdgpu_opcode opcode) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[opcode];
  if (info->sources[0] != info->sources[1]) {
    return info->sources[0] == AMDGPU_TYPE_F16   ? classify_f16
           : info->sources[0] == AMDGPU_TYPE_F32 ? classify_f32
                                                 : classify_f64;
  }
  const char *ending = strrchr(info->name, '_') + 1;
#define X(type, suffix)                                                                            \
  if (strcmp(ending, suffix) == 0) {                                                               \
    return compare_##type;                                                                         \
  }
  COMPARED_TYPES(X)
#undef X
  return NULL;
}
