/*!
[config]
name: sub-group barrier in rounds
build_options: -cl-std=CL3.0
kernel_name: pass_round

[test]
name: lanes with different bounds make each trip together
global_size: 4 0 0
local_size: 4 0 0
arg_out: 0 buffer int[4] 4 1 2 3
arg_in: 1 buffer int[4] 6 100 6 100
arg_in: 2 int 4
!*/

// All lanes make five trips, though only some have room for a second round of four.
kernel void pass_round(global int *out, global const int *bounds, int last) {
  local int ring[4];
  int id = get_local_id(0), bound = bounds[id], token = id + 1;
#pragma unroll 4
  for (int trip = 0; trip < bound; trip++) {
    ring[(id + 1) & 3] = token;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    token = ring[id];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (trip == last) {
      break;
    }
  }
  out[id] = token;
}
