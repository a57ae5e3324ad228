/*!
[config]
name: bytes and words that are read as regions

[test]
name: in each lane
kernel_name: in_lanes
global_size: 8 0 0
arg_out: 0 buffer int[8] repeat 0
arg_in: 1 buffer uint[8] 0 0xffffffff 0x80808080 0x7f7f7f7f 0x12345678 0xfedcba98 0x00ff8001 0x8000ff00
arg_in: 2 int 0

[test]
name: the same in all lanes
kernel_name: uniform
global_size: 8 0 0
local_size: 1 0 0
arg_out: 0 buffer int[8] repeat 0
arg_in: 1 buffer uint[8] 0 0xffffffff 0x80808080 0x7f7f7f7f 0x12345678 0xfedcba98 0x00ff8001 0x8000ff00
arg_in: 2 int 0
!*/

#include "../language/check.h"

// Adding `zero` hides a count or a mask from the compiler.
#define SAME(expression)                                                                           \
  {                                                                                                \
    int z = 0;                                                                                     \
    uint plain = (expression);                                                                     \
    z = zero;                                                                                      \
    CHECK(plain == (uint)(expression));                                                            \
  }

#define FIELDS                                                                                     \
  int s = x;                                                                                       \
  SAME(((x >> (8 + z)) & (255 + z)) * 12 + x)                                                      \
  SAME((x >> (13 + z)) & (2040 + z))                                                               \
  SAME((s >> (21 + z)) & (2040 + z))                                                               \
  SAME((s >> (25 + z)) & (255 + z))                                                                \
  SAME((s >> (24 + z)) + s)                                                                        \
  SAME((uint)(s >> (16 + z)) >> (x & 15))                                                          \
  SAME((int)(x >> (24 + z)) >> (x & 3))                                                            \
  SAME(min((uint)(s >> (24 + z)), x + 1))                                                          \
  SAME(max((int)(x >> (16 + z)), s / 3))                                                           \
  SAME((x & (0xffff + z)) * (s >> (24 + z)))                                                       \
  SAME(as_uint((float)(s >> (16 + z))) ^ as_uint((float)((x >> (16 + z)) & 255)))                  \
  SAME(x - (x < 0x80000000u + z) + (s > z))                                                        \
  SAME(x >> (24 + z) | (x >> (8 + z) & 0xff00) | (x << (8 + z) & 0xff0000) | x << (24 + z))        \
  SAME(rotate(x, 7u + z))

kernel void in_lanes(global int *failures, global const uint *numbers, int zero) {
  BEGIN;
  uint x = numbers[get_global_id(0)];
  FIELDS
}

kernel void uniform(global int *failures, global const uint *numbers, int zero) {
  BEGIN;
  uint x = numbers[get_group_id(0)];
  FIELDS
}
