/*!
[config]
name: every region

[test]
name: SIMD8
kernel_name: simd8
global_size: 32 0 0
local_size: 32 0 0
arg_out: 0 buffer int[32] repeat 0

[test]
name: SIMD16
kernel_name: simd16
global_size: 32 0 0
local_size: 32 0 0
arg_out: 0 buffer int[32] repeat 0
!*/

// Each lane counts the regions that do not give it what the definition says. Element n of the three
// sources is n + 1, so that what lies past their end stands out as 0.
#define CHECK(offset, vertical, width, horizontal)                                  \
  index = offset + lane / width * vertical + lane % width * horizontal;             \
  wrong += __gen_ocl_region(offset, vertical, width, horizontal, lane + 1,          \
                            lane + 1 + lanes, lane + 1 + 2 * lanes) !=              \
           (index < 3 * lanes ? index + 1 : 0);
#define HORIZONTAL(o, v, w) \
  CHECK(o, v, w, 0) CHECK(o, v, w, 1) CHECK(o, v, w, 2) CHECK(o, v, w, 4) CHECK(o, v, w, 8) CHECK(o, v, w, 16)
#define WIDTH(o, v) CHECK(o, v, 1, 0) HORIZONTAL(o, v, 2) HORIZONTAL(o, v, 4) HORIZONTAL(o, v, 8)
#define VERTICAL(o) WIDTH(o, 0) WIDTH(o, 1) WIDTH(o, 2) WIDTH(o, 4) WIDTH(o, 8) WIDTH(o, 16)

#define KERNEL(count)                                                   \
  kernel void simd##count(global int *out) {                            \
    __gen_ocl_force_simd##count();                                      \
    uint lanes = count, lane = get_local_id(0) % count, index, wrong = 0; \
    VERTICAL(0) VERTICAL(1) VERTICAL(4) VERTICAL(7)                     \
    out[get_global_id(0)] = wrong;                                      \
  }

KERNEL(8)
KERNEL(16)
