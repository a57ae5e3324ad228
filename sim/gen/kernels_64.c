#define WIDTH 64
#define BITS double_to_bits
#define REAL double_from_bits
#define NARROW_REAL float
#define NARROW_BITS uint32_t
#define MATH(name) name
#define EXTENDED(function) a // the math unit takes no doubles

#include "sim/gen/kernels.inc"
