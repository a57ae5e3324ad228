/*!
[config]
name: reverse-in-place
kernel_name: reverse

[test]
name: loads stay before the stores that overwrite them
global_size: 16 0 0
local_size: 16 0 0
arg_in: 0 buffer float[6144] repeat 0
arg_out: 0 buffer float[6144] repeat 1
!*/

// Moving each load down to its store would save registers, and read what another store has written.
kernel void reverse(global float16 *rows) {
  rows += get_global_id(0);
  float16 held[24];
#pragma unroll
  for (int row = 0; row < 24; row++) {
    held[row] = rows[row * 16];
  }
#pragma unroll
  for (int row = 0; row < 24; row++) {
    rows[row * 16] = held[23 - row] + 1;
  }
}
