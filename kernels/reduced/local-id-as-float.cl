/*!
[config]
name: local-id-as-float
kernel_name: add_to_bits

[test]
name: the id's bits are zero or a denormal, and vanish in the sum
global_size: 4 0 0
local_size: 4 0 0
arg_out: 0 buffer float[4] 7 7 7 7
arg_in: 1 float 7
!*/

// On Gen, only integer arithmetic may read a local id as the word in which it arrives.
kernel void add_to_bits(global float *sums, float addend) {
  uint id = get_local_id(0);
  sums[id] = as_float(id) + addend;
}
