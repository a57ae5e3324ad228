/*!
[config]
build_options: -cl-denorms-are-zero

[test]
name: no denormal constant is made from normal ones
kernel_name: scale
arg_in: 0 buffer float[2] 0x1p127 0x1p100
arg_out: 0 buffer float[2] 1 0x1p-40
!*/

kernel void scale(global float *values) {
#pragma clang fp reassociate(on)
  values[0] = values[0] / 0x1p127f;
  values[1] = values[1] * 0x1p-70f * 0x1p-70f;
}
