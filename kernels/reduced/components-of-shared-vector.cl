/*!
[config]
name: components-of-shared-vector
global_size: 4 0 0
local_size: 4 0 0

[test]
name: each work-item assigns to its own subscript
kernel_name: by_subscript
arg_out: 0 buffer int4[1] 11 22 33 44
arg_out: 1 buffer uchar4[1] 5 6 7 8
arg_in: 2 buffer long4[1] 1 2 3 4
arg_out: 2 buffer long4[1] -1 -2 -3 4

[test]
name: each work-item assigns to its own swizzle
kernel_name: by_swizzle
arg_in: 0 buffer int8[1] 0 0 0 0 0 0 0 9
arg_out: 0 buffer int8[1] 1 3 4 6 5 7 2 9
!*/

kernel void by_subscript(global int4 *words, global uchar4 *bytes, global long3 *three) {
  local uchar4 staged;
  int own = get_local_id(0);
  (*words)[own] = 11 * (own + 1);
  staged[own] = own + 5;
  if (own < 3) {
    (*three)[own] = ~own;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  (*bytes)[own] = staged[own];
}

kernel void by_swizzle(global int8 *vector) {
  switch (get_local_id(0)) {
  case 0:
    vector->s06 = (int2)(1, 2);
    break;
  case 1:
    vector->s421 = (int3)(5, 4, 3);
    break;
  case 2:
    vector->s3 = 6;
    break;
  default:
    ((volatile global int8 *)vector)->s5 = 7;
  }
}
