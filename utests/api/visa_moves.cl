/*!
[config]
name: moves that Intel's finalizer miscompiles unless they saturate
dimensions: 1
global_size: 2 0 0

[test]
name: signed and unsigned conversions of one float
kernel_name: both_signs
arg_out: 0 buffer uint[4] 2147483647 3221225472 2147483647 3221225472
arg_in: 1 float 3221225472

[test]
name: 64-bit not of a byte
kernel_name: not_of_byte
arg_out: 0 buffer long[2] -2 -256
arg_in: 1 buffer uchar[2] 1 255
!*/

kernel void both_signs(global uint2 *out, float x) {
  out[get_global_id(0)] = (uint2)(convert_int_sat(x), convert_uint_sat(x));
}

kernel void not_of_byte(global long *out, global uchar *in) {
  out[get_global_id(0)] = ~(long)in[get_global_id(0)];
}
