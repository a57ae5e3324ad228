#define WIDTH 32
#define BITS float_to_bits
#define REAL float_from_bits
#define MATH(name) name##f

#include "sim/gen/kernels.inc"
