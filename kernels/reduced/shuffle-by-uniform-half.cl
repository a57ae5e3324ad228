/*!
[config]
name: shuffle-by-uniform-half
kernel_name: read_named_lane
build_options: -cl-std=CL3.0

[test]
name: every work-item reads lane 2 + 1
global_size: 4 0 0
local_size: 4 0 0
arg_out: 0 buffer uint[4] 50 60 70 80
arg_in: 1 buffer uint[4] 10 20 30 40
arg_in: 2 uint 2
arg_in: 3 uint 1
!*/

// The pair differs between lanes, but on AMDGPU its upper half is in an SGPR, which ds_bpermute
// cannot read.
kernel void read_named_lane(global uint *sums, global const uint *values, uint lane, uint step) {
  uint own = values[get_local_id(0)];
  ulong pair = upsample(lane, own) + ((ulong)step << 32);
  sums[get_local_id(0)] = sub_group_shuffle(own, (uint)(pair >> 32)) + (uint)pair;
}
