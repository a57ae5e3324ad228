/*!
[config]
name: conditions

[test]
name: float in each lane
kernel_name: each_float
global_size: 36 0 0
local_size: 36 0 0
arg_out: 0 buffer int[36] \
  2382246 1651915 2700491 849672 2634955 1651915 788472 2775462 603339 849672 537803 2775462 \
  788472 919544 1726886 849672 537803 919544 849672 718600 1767176 849672 1767176 718600 \
  788472 919544 1968120 849672 1726886 919544 788472 2775462 603339 849672 537803 2775462
arg_in: 1 buffer float[36] \
  -1.0 -1.0 -1.0 -1.0 -1.0 -1.0 0.0 0.0 0.0 0.0 0.0 0.0 2.0 2.0 2.0 2.0 2.0 2.0 nan nan nan \
  nan nan nan inf inf inf inf inf inf -0.0 -0.0 -0.0 -0.0 -0.0 -0.0
arg_in: 2 buffer float[36] \
  -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 \
  nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0

[test]
name: the widest type in each lane
kernel_name: each_widest
global_size: 36 0 0
local_size: 36 0 0
arg_out: 0 buffer int[36] \
  2382246 1651915 2700491 849672 2634955 1651915 788472 2775462 603339 849672 537803 2775462 \
  788472 919544 1726886 849672 537803 919544 849672 718600 1767176 849672 1767176 718600 \
  788472 919544 1968120 849672 1726886 919544 788472 2775462 603339 849672 537803 2775462
arg_in: 1 buffer float[36] \
  -1.0 -1.0 -1.0 -1.0 -1.0 -1.0 0.0 0.0 0.0 0.0 0.0 0.0 2.0 2.0 2.0 2.0 2.0 2.0 nan nan nan \
  nan nan nan inf inf inf inf inf inf -0.0 -0.0 -0.0 -0.0 -0.0 -0.0
arg_in: 2 buffer float[36] \
  -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 \
  nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0

[test]
name: half in each lane
kernel_name: each_half
global_size: 36 0 0
local_size: 36 0 0
arg_out: 0 buffer int[36] \
  2382246 1651915 2700491 849672 2634955 1651915 788472 2775462 603339 849672 537803 2775462 \
  788472 919544 1726886 849672 537803 919544 849672 718600 1767176 849672 1767176 718600 \
  788472 919544 1968120 849672 1726886 919544 788472 2775462 603339 849672 537803 2775462
arg_in: 1 buffer float[36] \
  -1.0 -1.0 -1.0 -1.0 -1.0 -1.0 0.0 0.0 0.0 0.0 0.0 0.0 2.0 2.0 2.0 2.0 2.0 2.0 nan nan nan \
  nan nan nan inf inf inf inf inf inf -0.0 -0.0 -0.0 -0.0 -0.0 -0.0
arg_in: 2 buffer float[36] \
  -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 \
  nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0

[test]
name: the same in all lanes
kernel_name: uniform_float
global_size: 36 0 0
local_size: 1 0 0
arg_out: 0 buffer int[36] \
  2382246 1651915 2700491 849672 2634955 1651915 788472 2775462 603339 849672 537803 2775462 \
  788472 919544 1726886 849672 537803 919544 849672 718600 1767176 849672 1767176 718600 \
  788472 919544 1968120 849672 1726886 919544 788472 2775462 603339 849672 537803 2775462
arg_in: 1 buffer float[36] \
  -1.0 -1.0 -1.0 -1.0 -1.0 -1.0 0.0 0.0 0.0 0.0 0.0 0.0 2.0 2.0 2.0 2.0 2.0 2.0 nan nan nan \
  nan nan nan inf inf inf inf inf inf -0.0 -0.0 -0.0 -0.0 -0.0 -0.0
arg_in: 2 buffer float[36] \
  -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 \
  nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0 -1.0 0.0 2.0 nan inf -0.0

[test]
name: clamps to 0 and 1
kernel_name: saturate
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer float[24] \
  0.0 0.0 0.0 0.0 0.0 0.0 0.25 0.5 0.25 0.5 1.0 0.5 1.0 1.0 1.0 1.0 1.0 1.0 0.0 0.0 1.0 1.0 \
  1.0 1.0
arg_in: 1 buffer float[8] \
  -0.5 0.0 0.25 0.5 1.0 3.0 nan inf

[test]
name: booleans carried around a divergent loop
kernel_name: carried
global_size: 40 0 0
local_size: 40 0 0
arg_out: 0 buffer int[40] \
  0 1 1 3 2 2 2 1 1 1 2 0 2 2 1 2 1 2 1 2 3 3 1 1 3 1 2 2 2 2 2 3 1 3 2 3 1 1 1 1
arg_in: 1 buffer uint[40] \
  0 2531 966 3498 1933 369 2900 1336 3867 2303 738 3270 1705 141 2672 1108 3639 2074 510 \
  3041 1477 4008 2444 879 3411 1846 282 2813 1249 3780 2216 651 3182 1618 53 2585 1020 3552 \
  1987 423
!*/

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Each condition guards a store, so that it is tested and not just turned into a number.
#define SET(bit, condition) if (condition) out[i] |= 1 << (bit)
#define BOTH(bit, condition) SET(bit, condition); SET(bit + 8, !(condition))

#define RELATIONS(name, type, index)                                                    \
  kernel void name(volatile global int *out, global float *left, global float *right) { \
    size_t i = index;                                                                   \
    type a = left[i], b = right[i];                                                     \
    out[i] = 0;                                                                         \
    BOTH(0, a < b); BOTH(1, a <= b); BOTH(2, a == b); BOTH(3, a != b);                  \
    BOTH(4, a > b); BOTH(5, a >= b);                                                    \
    BOTH(6, islessgreater(a, b)); BOTH(7, isordered(a, b));                             \
    SET(16, (a < b) & (b < 3)); SET(17, !(a < b) & (b >= 0));                           \
    SET(18, (a > b) | !(b >= 0)); SET(19, !(a >= b) | !(a < 0));                        \
    SET(20, (a < b) != (b > 0)); SET(21, b > 0 ? a < 0 : a == b);                       \
  }

RELATIONS(each_float, float, get_global_id(0))
#ifdef cl_khr_fp64
RELATIONS(each_widest, double, get_global_id(0))
#else
RELATIONS(each_widest, float, get_global_id(0))
#endif
RELATIONS(each_half, half, get_global_id(0))
RELATIONS(uniform_float, float, get_group_id(0))

kernel void saturate(global float *out, global const float *in) {
  size_t i = get_global_id(0);
  float x = in[i];
  out[3 * i] = fmin(fmax(x, 0.0f), 1.0f);
  out[3 * i + 1] = fmin(fmax(x * 2.0f, 0.0f), 1.0f);
  out[3 * i + 2] = fmax(fmin(x, 1.0f), 0.0f);
}

kernel void carried(global int *out, global const uint *in) {
  bool odd = false, seen = false;
  for (uint bits = in[get_global_id(0)]; bits; bits >>= 1) {
    if (bits & 1)
      odd = !odd;
    else if (odd && (bits & 2))
      seen = true;
    if ((bits & 7) == 7)
      break;
  }
  out[get_global_id(0)] = odd + 2 * seen;
}
