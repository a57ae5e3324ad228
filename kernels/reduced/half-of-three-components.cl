/*!
[config]
name: half-of-three-components
kernel_name: pick

[test]
name: hi and odd of a swizzle of three
global_size: 1 0 0
arg_in: 0 buffer int4[1] 1 2 3 4
arg_out: 1 buffer int[6] 3 3 12 2 9 7
!*/

kernel void pick(global const int4 *in, global int *out) {
  int4 whole = *in;
  int2 odd = in->wzy.odd;
  int3 three = whole.xyz;
  out[0] = whole.xyz.hi.x;
  out[1] = odd.x;
  out[2] = ((whole + 10).wzy).hi.x;
  out[3] = ((int4)(1, 2, 3, 4)).xyz.odd.x;
  three.hi = (int2)(9, 8);
  three.odd += 5;
  out[4] = three.z;
  out[5] = three.y;
}
