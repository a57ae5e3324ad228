/*!
[config]
name: reduction

[test]
name: each work-group sums its share
kernel_name: reduce
global_size: 128 0 0
local_size: 64 0 0
arg_in: 0 buffer float[350] repeat 3 -1 4 1 -5 9 2
arg_in: 1 uint 350
arg_out: 2 buffer float[2] 353 297
!*/

// Work-groups are a power of two, up to 256.
kernel void reduce(global const float *values, uint count, global float *sums) {
  local float partial[256];
  uint id = get_local_id(0);
  float sum = 0;
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    sum += values[i];
  }
  partial[id] = sum;
  for (uint width = get_local_size(0) / 2; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < width) {
      partial[id] += partial[id + width];
    }
  }
  if (id == 0) {
    sums[get_group_id(0)] = partial[0];
  }
}
