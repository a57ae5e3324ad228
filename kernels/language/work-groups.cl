/*!
[config]
clc_version_min: 30

[test]
name: collectives
kernel_name: collectives
dimensions: 3
global_size: 30 10 2
local_size: 15 5 2
arg_out: 0 buffer int[600] repeat 0

[test]
name: collectives of one work-item
kernel_name: collectives
dimensions: 1
global_size: 1 0 0
local_size: 1 0 0
arg_out: 0 buffer int[1] repeat 0

[test]
name: a smaller last group
kernel_name: collectives
dimensions: 1
global_size: 100 0 0
local_size: 72 0 0
arg_out: 0 buffer int[100] repeat 0

[test]
name: sizes of a smaller last group
kernel_name: uneven
dimensions: 1
global_size: 100 0 0
local_size: 72 0 0
arg_out: 0 buffer int[100] repeat 0

[test]
name: copies
kernel_name: copies
dimensions: 2
global_size: 10 2 0
local_size: 10 2 0
arg_out: 0 buffer int[20] repeat 0
arg_in: 1 buffer short[360] repeat 0
!*/

// The work-group functions and the asynchronous copies, against loops.
#include "check.h"

#define VALUE(id) ((int)((id) * 37 % 101) - 50)

kernel void collectives(global int *failures) {
  BEGIN;
  uint id = get_local_linear_id();
  uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
  int own = VALUE(id);
  long sum = 0, sum_before = 0;
  int least = INT_MAX;
  float most_through = -INFINITY;
  uint least_before = UINT_MAX;
  for (uint other = 0; other < size; other++) {
    sum += VALUE(other);
    least = min(least, VALUE(other));
    sum_before += other < id ? VALUE(other) : 0;
    least_before = other < id ? min(least_before, (uint)VALUE(other)) : least_before;
    most_through = other <= id ? fmax(most_through, VALUE(other)) : most_through;
  }
  CHECK(work_group_reduce_add((long)own) == sum);
  CHECK(work_group_reduce_min(own) == least);
  CHECK(work_group_scan_exclusive_add((long)own) == sum_before);
  CHECK(work_group_scan_inclusive_add((float)own) == sum_before + own);
  CHECK(work_group_scan_exclusive_min((uint)own) == least_before);
  CHECK(work_group_scan_inclusive_max((float)own) == most_through);
  CHECK(work_group_all(2 << id % 2));
  CHECK(!work_group_all(id != size - 1));
  CHECK(work_group_any(id == size - 1));
  CHECK(!work_group_any(id == size));
  CHECK(work_group_broadcast(own, get_local_size(0) - 1, get_local_size(1) - 1,
                             get_local_size(2) - 1) == VALUE(size - 1));
}

kernel void uneven(global int *failures) {
  BEGIN;
  CHECK(get_enqueued_local_size(0) == 72 && get_num_groups(0) == 2);
  CHECK(get_local_size(0) == (get_group_id(0) ? 28 : 72));
  CHECK(get_global_linear_id() == get_group_id(0) * 72 + get_local_id(0));
}

kernel void copies(global int *failures, global short3 *data) {
  BEGIN;
  local short3 tile[30];
  uint id = get_local_linear_id();
  for (uint index = id; index < 90; index += 20) {
    data[index] = (short3)(index, 1, -index);
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  event_t event = async_work_group_strided_copy(tile, data, 30, 3, 0);
  wait_group_events(1, &event);
  CHECK(tile[29 - id].x == 3 * (29 - id) && tile[id].z == -3 * (int)id);
  event = async_work_group_copy(data, tile, 25, 0);
  event = async_work_group_strided_copy(data + 30, tile, 30, 2, event);
  wait_group_events(1, &event);
  CHECK(data[24 - id].x == 3 * (24 - id) && data[25].x == 25);
  CHECK(data[30 + 2 * id].x == 3 * id && data[31 + 2 * id].x == 31 + 2 * id);
}
