/*!
[config]
name: half-divide-by-huge
kernel_name: divide

[test]
name: half_divide holds where the divisor's reciprocal is a denormal
global_size: 3 0 0
arg_out: 0 buffer float[3] 1 -0.25 inf tolerance 8192 ulp
arg_in: 1 buffer float[3] 3e38 5e37 inf
arg_in: 2 buffer float[3] 3e38 -2e38 3e38
!*/

kernel void divide(global float *out, global const float *x, global const float *y) {
  size_t id = get_global_id(0);
  out[id] = half_divide(x[id], y[id]);
}
