/*!
[config]
name: divide-upper-half
kernel_name: divide_products

[test]
name: as a dividend and as a divisor
global_size: 2 0 0
arg_out: 0 buffer uint[4] 14 9 28 109
arg_in: 1 buffer uint[2] 400 800
arg_in: 2 uint 1073741824
arg_in: 3 uint 7
!*/

// On Gen9 the upper half of a product is a strided region, which the divider cannot read.
kernel void divide_products(global uint2 *results, global const uint *values, uint scale,
                            uint divisor) {
  uint value = values[get_global_id(0)];
  results[get_global_id(0)] =
      (uint2)(mul_hi(value, scale) / divisor, (value + 1109) % mul_hi(value + 3, scale));
}
