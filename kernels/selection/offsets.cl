/*!
[config]
name: constant offsets at and past the reach of the instructions' fields
global_size: 8 0 0
local_size: 8 0 0

[test]
name: global
kernel_name: in_global
arg_out: 0 buffer int[8] repeat 0
arg_in: 1 buffer int[600000] repeat 0 1 2 3 4 5 6
arg_in: 2 int 300000

[test]
name: local
kernel_name: in_local
arg_out: 0 buffer int[8] repeat 0
arg_in: 1 int 4000

[test]
name: private
kernel_name: in_private
arg_out: 0 buffer int[8] repeat 0
arg_in: 1 int 1500
!*/

#include "../language/check.h"

// Element k of each array holds k % 7.
#define HOLDS(value, k) CHECK((value) == (k) % 7)

#define READ(array, index, offset)                                                                 \
  HOLDS((array + (index))[offset], (index) + (offset));                                            \
  HOLDS(vload2(0, array + (index) + (offset)).y, (index) + (offset) + 1);                          \
  HOLDS(vload3(0, array + (index) + (offset)).z, (index) + (offset) + 2);                          \
  HOLDS(vload4(0, array + (index) + (offset)).w, (index) + (offset) + 3)

#define READ_AROUND(array, index, offset)                                                          \
  READ(array, index, offset - 2);                                                                  \
  READ(array, index, offset - 1);                                                                  \
  READ(array, index, offset);                                                                      \
  READ(array, index, -offset);                                                                     \
  READ(array, index, -offset - 1)

kernel void in_global(global int *failures, global const int *restrict numbers, int middle) {
  BEGIN;
  int own = middle + get_local_id(0);
  READ_AROUND(numbers, own, 1024);
  READ_AROUND(numbers, (own & 0x7ffff), 1024);
  READ_AROUND(numbers, middle, 1024);
  READ_AROUND(numbers, middle, 262144);
  READ_AROUND(numbers, (middle & 0x7ffff), 262144);
}

kernel void in_local(global int *failures, int middle) {
  BEGIN;
  local int numbers[8192] __attribute__((aligned(16)));
  for (int k = 4 * get_local_id(0); k < 8192; k += 32) {
    vstore4((k + (int4)(0, 1, 2, 3)) % 7, 0, numbers + k);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  int own = middle + get_local_id(0);
  READ_AROUND(numbers, own, 256);
  READ_AROUND(numbers, middle, 256);
  READ_AROUND(numbers, 2 * own - middle, 512);
  READ(numbers, own - 2 * middle, 8000);
  local long *pairs = (local long *)numbers + own / 2;
  HOLDS(vload2(0, pairs + 254).y >> 32, own / 2 * 2 + 511);
  HOLDS(vload2(0, pairs + 255).y >> 32, own / 2 * 2 + 513);
}

kernel void in_private(global int *failures, int middle) {
  BEGIN;
  int numbers[3000];
  for (int k = 0; k < 2 * middle; k++) {
    numbers[k] = k % 7;
  }
  int own = middle + get_local_id(0);
  READ_AROUND(numbers, own, 1024);
  READ_AROUND(numbers, middle, 1024);
  READ(numbers, own - 2 * middle, 2000);
  READ(numbers, -middle, 2000);
}
