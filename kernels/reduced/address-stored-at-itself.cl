/*!
[config]
name: address-stored-at-itself
kernel_name: number_bytes

[test]
name: each byte holds its own index
global_size: 4 0 0
local_size: 4 0 0
arg_out: 0 buffer uint[4] 9 8 11 10
arg_in: 1 uint 3
!*/

// `index` and `number` are two phis that coalesce into one register, and on Gen a send's address
// and data must lie apart.
kernel void number_bytes(global uint *numbers, uint rows) {
  local uchar bytes[64];
  uint id = get_local_id(0);
  uint index = id + rows - 3;
  uchar number = index;
#pragma unroll 1
  for (uint row = 0; row < rows; row++) {
    bytes[index] = number;
    index += 4;
    number = index;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  numbers[id] = bytes[(id ^ 1) + 8];
}
