/*!
[config]
name: last-arrival-reads-all
kernel_name: sum

[test]
name: fences and an atomic pass on stores from before a local barrier
global_size: 96 0 0
local_size: 96 0 0
arg_in: 0 buffer uint[96] repeat 0
arg_out: 1 buffer uint[1] 4560
!*/

kernel void sum(global uint *parts, global uint *total) {
  local uint arrived;
  parts[get_local_id(0)] = get_local_id(0);
  if (get_local_id(0) == 0) {
    arrived = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (atomic_inc(&arrived) == 95) {
    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    uint sum = 0;
    for (int index = 0; index < 96; index++) {
      sum += parts[index];
    }
    *total = sum;
  }
}
