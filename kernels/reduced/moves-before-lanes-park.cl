/*!
[config]
name: moves-before-lanes-park
build_options: -cl-std=CL2.0 -w
dimensions: 1
kernel_name: run

[test]
name: agrees with the host
global_size: 192 0 0
local_size: 96 0 0
arg_in: 0 buffer ulong[192] repeat 0
arg_out: 0 buffer ulong[192] 99 99 99 99 99 99 99 99 66 66 66 66 66 66 66 66 99 99 99 99 99 99 \
  99 99 66 66 66 66 66 66 66 66 99 99 99 99 99 99 99 99 66 66 66 66 66 66 66 66 99 99 99 99 99 99 \
  99 99 66 66 66 66 66 66 66 66 99 99 99 99 99 99 99 99 66 66 66 66 66 66 66 66 99 99 99 99 99 99 \
  99 99 66 66 66 66 66 66 66 66 99 99 99 99 99 99 99 99 66 66 66 66 66 66 66 66 99 99 99 99 99 99 \
  99 99 66 66 66 66 66 66 66 66 99 99 99 99 99 99 99 99 66 66 66 66 66 66 66 66 99 99 99 99 99 99 \
  99 99 66 66 66 66 66 66 66 66 99 99 99 99 99 99 99 99 66 66 66 66 66 66 66 66 99 99 99 99 99 99 \
  99 99 66 66 66 66 66 66 66 66
arg_in: 1 buffer uint[768] repeat 0
arg_out: 1 buffer uint[768] repeat 0
arg_in: 2 buffer uchar[4608] repeat 0
arg_out: 2 buffer uchar[4608] repeat 0
arg_in: 3 buffer uint[6] repeat 0
arg_out: 3 buffer uint[6] repeat 0
arg_in: 4 buffer uchar[256] repeat 0
arg_in: 5 buffer uint[256] repeat 0
arg_in: 6 buffer ulong[256] repeat 0
arg_in: 7 uint 65
arg_in: 8 ulong 2251799813685249
!*/

// Reduced from a random program.
// The moves on an edge to a join must run before its lanes are switched off.
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
typedef double wide;
#else
typedef long wide;
#endif
struct record {
  uint f0[3];
};
__attribute__((noinline)) ulong function9(global const uchar *bytes, constant uint *words, global const ulong *longs, struct record *out, struct record s, wide p6, wide p7, float p8) {
  ulong hash = 0;
  uint fuel = 4;
  struct record r = s;
  return hash;
}
kernel void run(global ulong *out, global uint *all_words, global uchar *all_bytes, global uint *counters,
global const uchar *bytes, constant uint *words, global const ulong *longs, uint small, ulong large) {
  __gen_ocl_force_simd16();
  local uint all_local[384];
  uint id = get_global_id(0), local_id = get_local_id(0), fuel = 9;
  global uint *own_global = all_words + id * 4;
  global uchar *own_bytes = all_bytes + id * 24;
  local uint *own_local = all_local + local_id * 4;
  for (int k = 0; k < 4; k++) own_local[k] = id + k;
  ulong hash = 0;
  struct record r = {0}, s = {0};
  uint v12 = 0;
  hash = hash * 5 + __gen_ocl_region(3, 4, 1, 0, (int)(1), (int)(1));
  s.f0[large % 3] = (uint)(1);
  switch (s.f0[(uint)(1) % 3] & 7) {
    case 7:;
    v12 = (uint)(1);
    case 2:;
    break;
    default:;
    { uint spare = (uint)(1), *a = &spare, *b = own_local, *c = own_global;
      uint *p = ((uint)(1) == (uint)(1)) ? a : (uint)(1) & 1 ? b : c; *p += (uint)(1); hash += spare; }
    break;
    case 5:;
    { ulong got = function9(bytes, words, longs, &s, s, (wide)(1), (wide)(1), (float)(1)); hash = hash * 3 + got; }
    break;
  }
  hash = hash * 33 + v12;
  out[id] = hash;
}
