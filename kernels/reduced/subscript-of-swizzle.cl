/*!
[config]
name: subscript-of-swizzle
kernel_name: assign

[test]
name: a subscript of a swizzle names the swizzle's component
global_size: 1 0 0
arg_in: 0 buffer int4[3] 1 2 3 4 1 2 3 4 1 2 3 4
arg_out: 0 buffer int4[3] 1 9 3 4 1 2 13 4 8 2 3 5
arg_out: 1 buffer int[8] 1 7 3 6 2 2 3 4
arg_in: 2 int 1
!*/

kernel void assign(global int4 *shared, global int *out, int one) {
  int4 own = shared[0];
  const int4 copy = own;
  own.wy[one] = 7;
  (own.hi)[one] = 6;
  vstore4(own, 0, out);
  out[4] = copy.wy[one];
  out[5] = (copy + 1).zxx[one];
  out[6] = copy.xyz.hi[one - 1];
  out[7] = ((int4)(1, 2, 3, 4)).wzyx[0];
  shared->wy[one] = 9;
  shared[1].wzyx.odd[one - 1] += 10;
  shared[2].zx[one--] = 8;
  shared[2].wx[one]++;
}
