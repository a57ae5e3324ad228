/*!
[config]
name: math-of-modified-source
kernel_name: estimate

[test]
name: estimates of negated and absolute values, for each lane and for all
global_size: 2 0 0
arg_out: 0 buffer float4[2] 0.25 2 0.5 0.125 0.0625 4 2 0.125 tolerance 8192 ulp
arg_in: 1 buffer float[2] -4 -16
arg_in: 2 float -8
!*/

kernel void estimate(global float4 *out, global const float *in, float uniform) {
  float x = in[get_global_id(0)];
  out[get_global_id(0)] = (float4)(native_recip(-x), native_sqrt(fabs(x)),
                                   native_divide(fabs(x), -uniform), native_recip(fabs(uniform)));
}
