/*!
[config]
name: shuffles
build_options: -cl-std=CL3.0

[test]
name: each lane counts its wrong results
kernel_name: shuffles
global_size: 128 0 0
local_size: 64 0 0
arg_out: 0 buffer int[128] repeat 0
arg_in: 1 uint 1
!*/

// It holds for any sub-group size that divides 64. `one` is 1, which the compiler cannot know.
kernel void shuffles(global int *out, uint one) {
  uint size = get_max_sub_group_size(), lane = get_sub_group_local_id();
  uint first = 7 * (get_global_id(0) - lane), x = 7 * get_global_id(0);
  int wrong = sub_group_shuffle(x, size - 1 - lane) != first + 7 * (size - 1 - lane);
  wrong += sub_group_broadcast(x, 3) != first + 21;
  wrong += sub_group_broadcast(x, size - 1) != first + 7 * (size - 1);
  wrong += sub_group_broadcast(x, size - 2 * one) != first + 7 * (size - 2);
  wrong += sub_group_broadcast((ulong)x << 30, one) != (ulong)(first + 7) << 30;
  wrong += sub_group_reduce_add(x) != size * first + 7 * size * (size - 1) / 2;
  wrong += !sub_group_any(lane == size - one) + sub_group_all(lane < size - one);
  if (lane >= size - 3) {
    uint4 mask = sub_group_ballot(lane != size - 2);
    wrong += sub_group_broadcast_first(x) != first + 7 * (size - 3);
    wrong += upsample(mask.y, mask.x) != 5ul << (size - 3);
  }
  out[get_global_id(0)] = wrong;
}
