/*!
[config]
kernel_name: negate

[test]
name: four values
global_size: 4 0 0
arg_in: 0 buffer int[4] 1 2 3 4
arg_out: 0 buffer int[4] -1 -2 -3 -4
!*/

kernel void negate(global int *values) {
  values[get_global_id(0)] *= -1;
}
