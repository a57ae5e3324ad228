/*!
[config]
name: halves
global_size: 4 0 0
local_size: 4 0 0

[test]
name: offsets that borrow from the high half of an address
kernel_name: behind
arg_out: 0 buffer int[4] 31 42 53 64
arg_in: 1 buffer int[8] 10 20 30 40 50 60 70 80
arg_in: 2 int 4

[test]
name: products of bytes, words and dwords
kernel_name: products
arg_out: 0 buffer int[16] \
  -196611 -327685 16711935 -1 \
  -2147483648 -2147483648 -2147483648 1073741824 \
  -12700000 -12700000 12900000 -1 \
  -889275714 0 0 -1
arg_in: 1 buffer int[4] 65537 -2147483648 100000 -889275714
arg_in: 2 buffer int[4] -3 -2147483648 -127 1
arg_in: 3 buffer char[4] -5 1 -127 0

[test]
name: choices and extensions
kernel_name: choices
arg_out: 0 buffer long[12] -1 -7 -1 4294967295 5 0 -1 -32768 -1 4294967295 0 0
arg_in: 1 buffer short[4] -7 5 -32768 0

[test]
name: private memory whose stride needs more than a word
kernel_name: far_apart
arg_out: 0 buffer int[4] 3 4 5 6
arg_in: 1 buffer int[4] 0 19999 7 16384
!*/

kernel void behind(global int *out, global const int *in, int n) {
  global const int *own = in + n + get_global_id(0), *shared = in + n;
  out[get_global_id(0)] = own[-2] + own[-4] / shared[-4];
}

kernel void products(global int *out, global const int *left, global const int *right,
                     global const char *bytes) {
  size_t i = get_global_id(0);
  int x = left[i];
  out[4 * i] = x * (right[i] | 1);
  out[4 * i + 1] = x * bytes[i];
  out[4 * i + 2] = x * (uchar)(i ? bytes[i] : -1);
  out[4 * i + 3] = mul_hi(x, right[i]);
}

kernel void choices(global long *out, global const short *in) {
  size_t i = get_global_id(0);
  out[3 * i] = in[i] < 0 ? -1L : 0xffffffffL;
  out[3 * i + 1] = in[i];
  out[3 * i + 2] = -(long)(in[i] < 0);
}

kernel void far_apart(global int *out, global const int *in) {
  volatile int words[20000];
  size_t i = get_global_id(0);
  words[in[i]] = i + 3;
  out[i] = words[in[i]];
}
