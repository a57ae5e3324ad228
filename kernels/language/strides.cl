/*!
[config]
name: strides between addresses

[test]
name: rows that go up, in global and local memory
kernel_name: rows
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer int[8] repeat 0
arg_in: 1 buffer int[256] repeat 0
arg_in: 2 int 9
arg_in: 3 int 2

[test]
name: rows that go down
kernel_name: rows
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer int[8] repeat 0
arg_in: 1 buffer int[256] repeat 0
arg_in: 2 int -11
arg_in: 3 int -3

[test]
name: an unsigned index that wraps between two rows
kernel_name: wrapping_rows
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer int[8] repeat 0
arg_in: 1 buffer int[16] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15
arg_in: 2 uint 0xfffffff8

[test]
name: members of a private array of structures
kernel_name: members
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer int[8] repeat 0
!*/
#include "check.h"

#define ROWS(table)                                                                                \
  for (int place = id; place < 256; place += 8) {                                                  \
    table[place] = place - 128;                                                                    \
  }                                                                                                \
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);                                             \
  for (int step = -2; step <= 2; step++) {                                                         \
    int place = (row + step) * pitch + id + step;                                                  \
    CHECK((table + 128)[place] == place);                                                          \
    place = (id + 1) * (pitch - step);                                                             \
    CHECK((table + 128)[place] == place);                                                          \
    place = id - 3 * step * pitch;                                                                 \
    CHECK((table + 128)[place] == place);                                                          \
  }

kernel void rows(global int *restrict failures, global int *restrict far, int pitch, int row) {
  BEGIN;
  local int near[256];
  int id = get_local_id(0);
  ROWS(far)
  ROWS(near)
}

kernel void wrapping_rows(global int *restrict failures, global int *restrict table, uint pitch) {
  BEGIN;
  uint id = get_local_id(0) + 8;
  CHECK(table[id] - table[id + pitch] == 8);
}

kernel void members(global int *failures) {
  BEGIN;
  struct {
    int whole;
    short low, high;
  } items[3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  int chosen = get_local_id(0) % 3, other = (chosen + 1) % 3;
  items[chosen].high = -1;
  CHECK(items[chosen].whole == 3 * chosen + 1 && items[chosen].low == 3 * chosen + 2);
  CHECK(items[other].high == 3 * other + 3);
  CHECK(items[0].high + items[1].high + items[2].high == 14 - 3 * chosen);
}
