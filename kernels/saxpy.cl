/*!
[config]
name: saxpy
kernel_name: saxpy

[test]
name: y = a * x + y
global_size: 8 0 0
local_size: 8 0 0
arg_in: 0 float 2
arg_in: 1 buffer float[8] 1 2 3 4 5 6 7 8
arg_in: 2 buffer float[8] repeat 0.5
arg_out: 2 buffer float[8] 2.5 4.5 6.5 8.5 10.5 12.5 14.5 16.5
!*/

kernel void saxpy(float a, global const float *x, global float *y) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + y[i];
}
