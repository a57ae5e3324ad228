/*!
[config]
name: 64-bit atomics
require_device_extensions: cl_khr_int64_base_atomics

[test]
name: contended 64-bit atomics
kernel_name: long_atomics
global_size: 96 0 0
local_size: 96 0 0
arg_out: 0 buffer long[4] \
  19585050874320 412316860320 19585050874320 412316860320
arg_in: 0 buffer long[4] repeat 0
!*/

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define ADD_BY_EXCHANGE(place, addend) \
  for (long seen = 0, old; (old = atom_cmpxchg(place, seen, seen + (addend))) != seen;) seen = old

kernel void long_atomics(global long *out) {
  local long sums[2];
  size_t i = get_local_id(0);
  if (i < 2)
    sums[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atom_add(&sums[0], 0x100000001 * i);
  ADD_BY_EXCHANGE(&sums[1], 0xffffffffL);
  atom_add(&out[2], 0x100000001 * i);
  ADD_BY_EXCHANGE(&out[3], 0xffffffffL);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < 2)
    out[i] = sums[i];
}
