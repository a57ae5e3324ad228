/*!
[config]
name: builtins-with-two-results
kernel_name: pairs

[test]
name: Clang's own frexp, modf and sincos
global_size: 1 0 0
arg_out: 0 buffer float[8] 0.53125 3 0.25 4 0 1 0 1
arg_in: 1 float 4.25
!*/

kernel void pairs(global float *out, float x) {
  int exponent;
  float whole, sine, cosine;
  out[0] = __builtin_frexpf(x, &exponent);
  out[1] = exponent;
  out[2] = __builtin_modff(x, &whole);
  out[3] = whole;
  __builtin_sincosf(x - 4.25f, &sine, &cosine);
  out[4] = sine;
  out[5] = cosine;
  out[6] = __builtin_constant_p(x);
  out[7] = __builtin_constant_p(2 + 3);
}
