/*!
[config]
clc_version_min: 30

[test]
name: ids
kernel_name: ids
dimensions: 2
global_size: 20 6 0
local_size: 10 3 0
arg_out: 0 buffer int[120] repeat 0

[test]
name: ids of one work-item
kernel_name: ids
dimensions: 1
global_size: 1 0 0
local_size: 1 0 0
arg_out: 0 buffer int[1] repeat 0

[test]
name: char collectives
kernel_name: char_collectives
dimensions: 1
global_size: 150 0 0
local_size: 75 0 0
arg_out: 0 buffer int[150] repeat 0

[test]
name: ushort collectives
kernel_name: ushort_collectives
dimensions: 1
global_size: 150 0 0
local_size: 75 0 0
arg_out: 0 buffer int[150] repeat 0

[test]
name: int collectives
kernel_name: int_collectives
dimensions: 1
global_size: 150 0 0
local_size: 75 0 0
arg_out: 0 buffer int[150] repeat 0

[test]
name: ulong collectives
kernel_name: ulong_collectives
dimensions: 1
global_size: 150 0 0
local_size: 75 0 0
arg_out: 0 buffer int[150] repeat 0

[test]
name: half collectives
kernel_name: half_collectives
dimensions: 1
global_size: 150 0 0
local_size: 75 0 0
arg_out: 0 buffer int[150] repeat 0

[test]
name: float collectives
kernel_name: float_collectives
dimensions: 1
global_size: 150 0 0
local_size: 75 0 0
arg_out: 0 buffer int[150] repeat 0

[test]
name: shuffles
kernel_name: shuffles
dimensions: 1
global_size: 128 0 0
local_size: 128 0 0
arg_out: 0 buffer int[128] repeat 0

[test]
name: ballots
kernel_name: ballots
dimensions: 1
global_size: 75 0 0
local_size: 75 0 0
arg_out: 0 buffer int[75] repeat 0

[test]
name: blocks
kernel_name: blocks
dimensions: 1
global_size: 64 0 0
local_size: 64 0 0
arg_out: 0 buffer int[64] repeat 0
arg_in: 1 buffer uint[128] repeat 0
arg_in: 2 buffer uint[128] repeat 0
!*/

// Each function against a loop over the same values, whatever the width of a sub-group.
#include "check.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define LANE get_sub_group_local_id()
#define VALUE(type, lane) ((type)((int)((lane) * 7 + get_sub_group_id()) % 11 - 3))

kernel void ids(global int *failures) {
  BEGIN;
  uint width = get_max_sub_group_size();
  uint size = get_local_size(0) * get_local_size(1);
  CHECK(get_sub_group_id() * width + LANE == get_local_linear_id());
  CHECK(get_num_sub_groups() == (size + width - 1) / width);
  CHECK(get_enqueued_num_sub_groups() == get_num_sub_groups());
  CHECK(get_sub_group_size() == sub_group_reduce_add(1));
}

#define COLLECTIVES(type, lowest, highest)                                                         \
  kernel void type##_collectives(global int *failures) {                                           \
    BEGIN;                                                                                         \
    type own = VALUE(type, LANE);                                                                  \
    type sum = 0, least = highest, most = lowest;                                                  \
    type before[3], through[3];                                                                    \
    for (uint lane = 0; lane < get_sub_group_size(); lane++) {                                     \
      if (lane == LANE) {                                                                          \
        before[0] = sum, before[1] = least, before[2] = most;                                      \
      }                                                                                            \
      sum += VALUE(type, lane);                                                                    \
      least = min(least, VALUE(type, lane));                                                       \
      most = max(most, VALUE(type, lane));                                                         \
      if (lane == LANE) {                                                                          \
        through[0] = sum, through[1] = least, through[2] = most;                                   \
      }                                                                                            \
    }                                                                                              \
    CHECK(sub_group_reduce_add(own) == sum);                                                       \
    CHECK(sub_group_reduce_min(own) == least);                                                     \
    CHECK(sub_group_reduce_max(own) == most);                                                      \
    CHECK(sub_group_scan_exclusive_add(own) == before[0]);                                         \
    CHECK(sub_group_scan_exclusive_min(own) == before[1]);                                         \
    CHECK(sub_group_scan_exclusive_max(own) == before[2]);                                         \
    CHECK(sub_group_scan_inclusive_add(own) == through[0]);                                        \
    CHECK(sub_group_scan_inclusive_min(own) == through[1]);                                        \
    CHECK(sub_group_scan_inclusive_max(own) == through[2]);                                        \
    CHECK(sub_group_broadcast(own, get_group_id(0) + 1) == VALUE(type, get_group_id(0) + 1));      \
  }

COLLECTIVES(char, CHAR_MIN, CHAR_MAX)
COLLECTIVES(ushort, 0, USHRT_MAX)
COLLECTIVES(int, INT_MIN, INT_MAX)
COLLECTIVES(ulong, 0, ULONG_MAX)
COLLECTIVES(half, -INFINITY, INFINITY)
COLLECTIVES(float, -INFINITY, INFINITY)

kernel void shuffles(global int *failures) {
  BEGIN;
  uint width = get_max_sub_group_size();
  uint other = (LANE * 5 + 3) % width;
  long own = VALUE(long, LANE);
  CHECK(sub_group_shuffle(own, other) == VALUE(long, other));
  CHECK(sub_group_shuffle_xor(own, 5) == VALUE(long, LANE ^ 5));
  long up = sub_group_shuffle_up(own, 2);
  long down = sub_group_shuffle_down(own, 2);
  CHECK(LANE < 2 || up == VALUE(long, LANE - 2));
  CHECK(LANE + 2 >= width || down == VALUE(long, LANE + 2));
  CHECK(all(intel_sub_group_shuffle((uint3)(LANE, 1, -LANE), other) == (uint3)(other, 1, -other)));
  CHECK(intel_sub_group_shuffle_xor(LANE, 3) == (LANE ^ 3));
  CHECK(intel_sub_group_shuffle_down(LANE, LANE + width, other) == LANE + other);
  CHECK(intel_sub_group_shuffle_up(LANE - width, LANE, other) == LANE - other);
}

kernel void ballots(global int *failures) {
  BEGIN;
  uint size = get_sub_group_size();
  CHECK(sub_group_any(LANE == 2) && !sub_group_any(LANE == size));
  CHECK(sub_group_all(LANE < size) && !sub_group_all(LANE != 2));
  CHECK(sub_group_ballot_bit_count(get_sub_group_lt_mask()) == LANE);
  CHECK(sub_group_ballot_bit_count(get_sub_group_le_mask()) == LANE + 1);
  CHECK(sub_group_ballot_bit_count(get_sub_group_ge_mask()) == get_max_sub_group_size() - LANE);
  CHECK(sub_group_ballot_bit_count(get_sub_group_gt_mask()) == get_max_sub_group_size() - LANE - 1);
  CHECK(sub_group_ballot_find_msb((uint4)UINT_MAX) == get_max_sub_group_size() - 1);
  CHECK(sub_group_inverse_ballot(get_sub_group_eq_mask()));
  if (LANE % 2) {
    uint4 odd = sub_group_ballot(1);
    CHECK(sub_group_ballot_bit_count(odd) == size / 2);
    CHECK(sub_group_ballot_exclusive_scan(odd) == LANE / 2);
    CHECK(sub_group_ballot_inclusive_scan(odd) == LANE / 2 + 1);
    CHECK(sub_group_ballot_find_lsb(odd) == 1 &&
          sub_group_ballot_find_msb(odd) == size / 2 * 2 - 1);
    CHECK(sub_group_ballot_bit_extract(odd, 1) && !sub_group_ballot_bit_extract(odd, 2));
    CHECK(sub_group_elect() == (LANE == 1));
    CHECK(sub_group_broadcast_first(LANE) == 1);
    CHECK(sub_group_non_uniform_all(LANE % 2) && !sub_group_non_uniform_any(LANE == 0));
    CHECK(sub_group_non_uniform_all_equal(LANE % 2 * 1.5f));
    CHECK(sub_group_non_uniform_all_equal(LANE) == (size < 4));
  }
}

kernel void blocks(global int *failures, global uint *first, global uint *second) {
  BEGIN;
  uint width = get_max_sub_group_size();
  first += 2 * width * get_sub_group_id();
  second += 2 * width * get_sub_group_id();
  first[2 * LANE] = 2 * LANE;
  first[2 * LANE + 1] = 2 * LANE + 1;
  sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
  uint2 read = intel_sub_group_block_read2(first);
  CHECK(read.x == LANE && read.y == width + LANE);
  intel_sub_group_block_write2(second, read + 5);
  sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
  CHECK(second[2 * LANE + 1] == 2 * LANE + 6);
}
