#define WIDTH 32
#define BITS float_to_bits
#define REAL float_from_bits
#define NARROW_REAL _Float16
#define NARROW_BITS uint16_t
#define MATH(name) name##f

#include "sim/gen/kernels.inc"
